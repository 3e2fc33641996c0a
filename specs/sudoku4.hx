// Is a handwritten 4x4 Sudoku filled in correctly?

network reader {
  input  = image(28, 28)
  layers = [dense(32), relu, dense(4)]
  labels = 1..4
}

input cell[4, 4]: reader

rules {
  rel clash() = cell(r, c, d), cell(r, c2, d), c < c2
  rel clash() = cell(r, c, d), cell(r2, c, d), r < r2
  rel clash() = cell(r, c, d), cell(r2, c2, d), r < r2, r / 2 == r2 / 2, c / 2 == c2 / 2
  rel valid() = not clash()
}

output valid

// The rules cannot tell one digit from another, so the examples also name the labels.
data { reader = mnist() }

explain { neural = formal(epsilon = 0.05) }
