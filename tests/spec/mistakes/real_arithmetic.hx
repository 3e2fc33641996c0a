input weight: real(0, 200)
input height: real(0, 3)
input lactate: real(0, 30)

rules {
  rel alert(0.0) = weight(w), w * 2.0 > 100.0
  rel alert(1.0) = height(h), h >= 2.0
  rel alert(l) = lactate(l)
}

output alert
