"""A round robin of learners, in which each pair of methods learns against each other from the start.

`config/round_robin.py` reads its request, and these files then run in this order.

    run.py     the job itself: it plans, plays each pair that is not stored yet, and writes the files
    plan.py    builds each pair's trial, and refuses what cannot work
    result.py  the standings, and how they are shown
"""
