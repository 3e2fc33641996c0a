// Does a handwritten string of 10 bits match (0.*11.*)|(.*00.*1) ?

network bit {
  input  = image(28, 28)
  layers = [dense(10), relu, dense(10), relu, dense(2)]
  labels = [0, 1]
}

input digit[10]: bit

rules {
  // An automaton with a start for each alternative: (from, bit read, to).
  rel edge = {
    (0, 0, 1), (1, 0, 1), (1, 1, 1), (1, 1, 2), (2, 1, 3), (3, 0, 3), (3, 1, 3),
    (4, 0, 4), (4, 1, 4), (4, 0, 5), (5, 0, 6), (6, 0, 6), (6, 1, 6), (6, 1, 7),
  }
  rel state = {(0, 0), (0, 4)}
  rel state(i + 1, t) = state(i, s), digit(i, b), edge(s, b, t)
  rel accepted() = state(10, 3) or state(10, 7)
}

output accepted

data { bit = mnist() }

explain { neural = formal(epsilon = 1.0) }
