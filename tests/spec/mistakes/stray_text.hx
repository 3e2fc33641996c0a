netwrok bit { labels = [0, 1] }
input digit[2]: bit
rel same() = digit(0, a), digit(1, a)
output same
data { tasks = csv("C:\data\tasks.csv") }
test { tasks = csv("tasks.csv) }
train { rate = 1e999 }
explain { scope = input } /* to do
