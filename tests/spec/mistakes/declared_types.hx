input age: 18..300
input flag[200]: [false, true]
input weight: real(0, 200)

rules {
  type age(u8), flag(i8, bool), weight(i32)
  rel pair(a, w > 3) = age(a), weight(w), flag(_, true)
  rel older(a + 1) = age(a)
}

assume older
output pair

explain { claim = at_least  neural = formal(epsilon = { reader = 0.1 }) }
