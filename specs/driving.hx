// One picture gives several concepts, and rules give the action.

network camera {
  input  = image(32, 32, channels = 3)
  layers = [dense(32), relu, dense(7)]
  heads  = { red = [false, true], person = [false, true], lane = 0..2 }
}

input scene: camera

rules {
  rel stop() = scene_red(true) or scene_person(true)
  rel action("stop") = stop()

  // `lane` is that of the car ahead, from the left.
  rel way_past = {(0, "keep right"), (1, "overtake"), (2, "keep left")}
  rel action(a) = scene_lane(l), way_past(l, a), not stop()
}

output action

data { tasks = python("driving.py", "scenes") }

// From "stop" alone a network may learn to call people red. One scene in ten has labels.
train { supervise = 1 }

explain { neural = formal(epsilon = 0.1) }
