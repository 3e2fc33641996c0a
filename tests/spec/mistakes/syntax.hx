// Each statement has its own syntax error, and none of them causes another.
network bit {
  input  = image(28 28)
  labels = [0, 1]
}

input digit[6] bit
input job: ['clerk', 'nurse']

rules {
  rel greater(a > b) = digit(0, a), digit(1, b).
  rel smaller(a < b) = digit(0, a digit(1, b)
}

output greater
# a comment as in Python
data { bit: mnist() }
train { epochs = 3
explain { neural = formal(epsilon = 0.3) }
