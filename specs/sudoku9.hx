// Is a handwritten 9x9 Sudoku filled in correctly?

network reader {
  input  = image(28, 28)
  layers = [dense(64), relu, dense(9)]
  labels = 1..9
}

input cell[9, 9]: reader

rules {
  rel clash() = cell(r, c, d), cell(r, c2, d), c < c2
  rel clash() = cell(r, c, d), cell(r2, c, d), r < r2
  rel clash() = cell(r, c, d), cell(r2, c2, d), r < r2, r / 3 == r2 / 3, c / 3 == c2 / 3
  rel valid() = not clash()
}

output valid

// The rules cannot tell one digit from another, so the examples also name the labels.
data { reader = mnist() }

explain { neural = formal(epsilon = 0.02) }
