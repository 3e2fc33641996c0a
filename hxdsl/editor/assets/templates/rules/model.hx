// Written rules over plain values. Nothing is trained.
//
//   hxc explain model.hx age=30 income=1200 missed=true,true,false
//   hxc explain model.hx age=30 income=1200 missed=true,true,false --why-not

input age: 18..99
input income: real(0, 1_000_000)  // may be missing
input missed[3]: [false, true]

rules {
  rel arrears(n) = n := count(i: missed(i, true))
  rel earns() = income(x), x >= 900
  rel risky() = arrears(n), n >= 2
  rel risky() = age(a), a < 21, not earns()
  rel approved() = not risky()
}

output approved
