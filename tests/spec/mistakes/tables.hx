input person: table("people.csv")
input other: table("people.csv", ignore = ["age", "jobs"])
input third: table("peeple.csv")

learn a { from = person  target = "incom" }
learn b { from = person  positive = "hihg"  method = fold_se(ratio = 2) }
learn c { from = persons }

output a
