// Two pictures, each of a disc, a ring or a cross. Is there a cross and no ring?
//
//   hxc explain model.hx --png reason.png

network eye {
  input  = image(16, 16)
  layers = [dense(16), relu, dense(3)]
  labels = ["disc", "ring", "cross"]
}

// The rules see `shape(position, label)`.
input shape[2]: eye

rules {
  rel alarm() = shape(_, "cross"), not shape(_, "ring")
}

output alarm

// For pictures of your own, make a folder for each label and write `eye = folders("pictures")`.
data { eye = python("shapes.py", "examples") }

// Train on the pictures' own labels, as well as on the answer.
train { supervise = 1 }

// A pixel outside the reason may change by up to 0.4.
explain { neural = formal(epsilon = 0.4) }
