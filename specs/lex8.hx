// Is one handwritten 4-bit number greater than another?

network bit {
  input  = image(28, 28)
  layers = [dense(10), relu, dense(10), relu, dense(2)]
  labels = [0, 1]
}

input digit[8]: bit

rules {
  rel left(8*a + 4*b + 2*c + d) = digit(0, a), digit(1, b), digit(2, c), digit(3, d)
  rel right(8*a + 4*b + 2*c + d) = digit(4, a), digit(5, b), digit(6, c), digit(7, d)
  rel greater(x > y) = left(x), right(y)
}

output greater

data { bit = mnist() }

explain { neural = formal(epsilon = 1.0) }
