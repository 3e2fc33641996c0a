network camera { heads = { red = [false, true], lane = 0..2 } }

input scene: camera
input scene_red: [false, true]
input type: ["a", "b"]

output scene_lane
