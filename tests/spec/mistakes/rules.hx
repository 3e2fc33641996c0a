input age: 18..99
input job: ["none", "some"]

rules {
  rel young() = agee(a), a < 21
  rel idle() = job(0)
}

assume yuong
output idel

explain { neural = formal(epsilon = -1, order = random)  symbolic = smalest }
train { epochs = 2.5  device = gpu  compact = 1 }
data { reader = mnist()  tasks = folders("nowhere") }
