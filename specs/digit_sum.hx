// What is the sum of two handwritten digits? Training sees only the sums.

network reader {
  input  = image(28, 28)
  layers = [dense(32), relu, dense(10)]
  labels = 0..9
}

input digit[2]: reader

rules {
  rel total(a + b) = digit(0, a), digit(1, b)
}

output total

data { reader = mnist() }

explain { neural = formal(epsilon = 0.05) }
