// What is the value of a handwritten formula of up to seven symbols, such as 3 + 8 / 5?

network reader {
  input  = image(28, 28)
  layers = [dense(64), relu, dense(14)]
  labels = ["0", "1", "2", "3", "4", "5", "6", "7", "8", "9", "+", "-", "*", "/"]
}

input symbol[..7]: reader

rules {
  rel operator = {"+", "-", "*", "/"}
  rel digit(i, s as f32) = symbol(i, s), i % 2 == 0, not operator(s)
  rel divisor(i, x) = digit(i, x), x != 0.0

  // term(first place, last place, value); a formula's first place is 0.
  rel term(i, i, x) = digit(i, x)
  rel term(i, j + 2, x * y) = term(i, j, x), symbol(j + 1, "*"), digit(j + 2, y)
  rel term(i, j + 2, x / y) = term(i, j, x), symbol(j + 1, "/"), divisor(j + 2, y)
  rel formula(j, x) = term(0, j, x)
  rel formula(k, x + y) = formula(j, x), symbol(j + 1, "+"), term(j + 2, k, y)
  rel formula(k, x - y) = formula(j, x), symbol(j + 1, "-"), term(j + 2, k, y)

  rel goes_on(i - 1) = symbol(i, _)
  rel value(x) = formula(j, x), not goes_on(j)
}

output value { tolerance = 0.01 }

data { tasks = python("formula.py", "formulas") }
test { tasks = python("formula.py", "unseen_formulas") }

explain { neural = formal(epsilon = 0.02) }
