network a {
  input  = image(28, 28, chanels = 3)
  layers = [dense(10), rellu, dense(0), dense()]
  lables = [0, 1]
}
network b { layers = [dense(10), relu, dense(3)]  labels = [0, 1] }
network c { layers = [dense(4)]  heads = { red = [false, true], lane = 0..2 } }
network d { layers = [dense(9), conv(4, 3)]  labels = [red, "green"] }
network e { input = image(4, 4)  layers = [maxpool(2), conv(2, 3), dense(2)] }
network f { input = vector(3, low = [0, 1])  labels = [1, 2, 1] }
network g { input = vector(2, low = [0, 5], high = 5)  labels = [1, "two"] }
network h { weights = "none.onnx"  layers = [dense(3)]  labels = 0..2  threshold = 0.3 }
network i { normalize = (0.5, 0)  labels = 3..1  labels = 1..3 }
network a { }
network B { }
network tasks { }

input x: b
output x
