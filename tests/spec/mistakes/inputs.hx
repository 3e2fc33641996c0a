network bit { }

input a[0]: bit
input b: bits
input c: real(30, 0)
input d: 0.5..2.5
input e: []
input f: bool
input g: 7
input a: bit

// The inputs above are not missed here, but the typing mistake is found.
rules { rel all() = b(_), c_symbol(_), a(0, 1), aa(_) }

output a
output b
