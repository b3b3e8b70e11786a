"""The compare job. `config/compare.py` reads its request, and these files then run in this order.

run.py            the job itself: it plans, and then calls the train, evaluate, tournament and report jobs
plan.py           builds every method on every game, gives each game its budget, and checks the request
  games.py        what can be measured on a game, and what methods are tuned on by default
  cells.py        one method on one game, with the configs and the folders of its two runs
  search_space.py the settings that are tried
forecast.py       prints the plan, and estimates the time that is left
tuning.py         scores a cell's trials, and chooses the best
"""
