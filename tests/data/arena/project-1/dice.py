import random


class Dice:
    def __init__(self, rules, seed):
        pass

    def choose(self, view):
        return random.choice(view.legal_moves())
