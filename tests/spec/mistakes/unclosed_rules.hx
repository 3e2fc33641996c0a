input x: 0..3

rules {
  rel small = {0, 1
  rel low() = x(n), small(n)
}

output low
train { epoch = 3 }
