// Are most of three handwritten bits ones?
//
//   hxc explain model.hx --png reason.png

network bit {
  input  = image(28, 28)
  layers = [dense(10), relu, dense(10), relu, dense(2)]
  labels = [0, 1]
}

// The rules see `digit(position, label)`.
input digit[3]: bit

rules {
  rel ones(n) = n := count(i: digit(i, 1))
  rel majority(n >= 2) = ones(n)
}

output majority

// Training sees only `majority`, never a digit's own label.
data { bit = mnist() }

// With epsilon 1, the reason holds whatever the other pixels are.
explain { neural = formal(epsilon = 1.0) }
