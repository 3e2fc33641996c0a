network wide { layers = [dense(900000), relu, dense(2)] }
network narrow { input = vector(1)  layers = [dense(900000), relu, dense(2)] }
network huge { input = image(100000, 100000) }

input many[1000, 1000, 1000]: [false, true]
input fine: 0..1000000000000

output many
