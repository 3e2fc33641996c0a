// Add two handwritten numbers of 15 digits each. Place 0 is the leftmost.

network reader {
  input  = image(28, 28)
  layers = [dense(64), relu, dense(10)]
  labels = 0..9
}

input top[15]: reader
input bottom[15]: reader

rules {
  rel carry(14, 0)
  rel column(i, a + b + c) = top(i, a), bottom(i, b), carry(i, c)
  rel carry(i - 1, s / 10) = column(i, s)

  // (place, digit) for each of the 16 digits of the sum.
  rel total(i + 1, s % 10) = column(i, s)
  rel total(0, c) = carry(-1, c)
}

output total

data { reader = mnist() }

explain { neural = formal(epsilon = 0.02) }
