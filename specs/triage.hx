// Triage from a picture, lab values and written thresholds. The patients and rules are made up.

network radiologist {
  input  = image(24, 24)
  layers = [dense(16), relu, dense(2)]
  labels = ["clear", "shadow"]
}

// White cells, C-reactive protein and platelets.
network haematologist {
  input  = vector(3, low = [0, 0, 0], high = [40, 300, 600])
  layers = [dense(8), relu, dense(2)]
  labels = ["normal", "infected"]
}

input xray: radiologist
input blood: haematologist
input lactate: real(0, 30)
input temperature: real(30, 45)

rules {
  rel fever() = temperature(t), t > 38.0
  rel septic() = blood("infected"), lactate(l), l >= 2.2
  rel urgent() = septic() or (xray("shadow") and fever())
  rel unwell() = xray("shadow") or blood("infected") or fever()

  rel priority("urgent") = urgent()
  rel priority("soon") = unwell(), not urgent()
  rel priority("routine") = not unwell()
}

output priority

data { tasks = python("triage.py", "patients") }

explain { neural = formal(epsilon = { radiologist = 0.1, haematologist = 20 }) }
