input x: 0..9
rules from "other.scl"
output low
