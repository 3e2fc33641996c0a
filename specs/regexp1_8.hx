// Does a handwritten string of 8 bits match 1.*11.*0 ?

network bit {
  input  = image(28, 28)
  layers = [dense(10), relu, dense(10), relu, dense(2)]
  labels = [0, 1]
}

input digit[8]: bit

rules {
  // An automaton: (from, bit read, to).
  rel edge = {
    (0, 1, 1), (1, 0, 1), (1, 1, 1), (1, 1, 2),
    (2, 1, 3), (3, 0, 3), (3, 1, 3), (3, 0, 4),
  }
  rel state(0, 0)
  rel state(i + 1, t) = state(i, s), digit(i, b), edge(s, b, t)
  rel accepted() = state(8, 4)
}

output accepted

data { bit = mnist() }

explain { neural = formal(epsilon = 1.0) }
