// Rules learned from a table of made-up people, then explained like any others.

input person: table("income.csv", ignore = ["id"])

learn rich {
  from     = person
  target   = "income"
  positive = "high"
}

output rich
