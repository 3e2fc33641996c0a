input x: 0..9

rules {
  rel low() = x(n), n < 3
  rel high() = x(n), n > 6
}

assume low, high
output low
