// The sum of sixteen handwritten digits, as one rule. Training sees only the sums.

network reader {
  input  = image(28, 28)
  layers = [dense(64), relu, dense(10)]
  labels = 0..9
}

input digit[16]: reader

rules {
  rel total(a + b + c + d + e + f + g + h + i + j + k + l + m + n + o + p) =
    digit(0, a), digit(1, b), digit(2, c), digit(3, d), digit(4, e), digit(5, f),
    digit(6, g), digit(7, h), digit(8, i), digit(9, j), digit(10, k), digit(11, l),
    digit(12, m), digit(13, n), digit(14, o), digit(15, p)
}

output total

data { reader = mnist() }

explain { neural = formal(epsilon = 0.02) }
