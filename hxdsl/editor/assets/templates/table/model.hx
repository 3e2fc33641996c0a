// Rules learned from a table. The people in it are made up: put your own table in its place.
//
//   hxc explain model.hx
//   hxc explain model.hx age=45 schooling=17 job=nurse hours=40 gains=0 --why-not

// Each column is an input. Written rules would see `person_age(a)` and `person_job("nurse")`.
input person: table("people.csv", ignore = ["id"])

learn rich {
  from     = person
  target   = "income"
  positive = "high"
}

output rich
