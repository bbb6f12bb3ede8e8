"""A bot around any language model, and a count of how often the model moves legally.

    python examples/language_model.py --variant kids --positions 30
    sequence evaluate examples/language_model.py:LanguageModelBot random --variant kids --games 2

The default model needs `pip install "transformers>=5.27" torch`, and is downloaded once.
"""

import argparse
import os
import random
from collections.abc import Callable
from functools import cache

import sequence_env as se

Ask = Callable[[str], str | None]

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
QUOTED = 2000  # characters from the end of a refused reply, so that the prompt stays short


@cache
def local_model(name: str, most_tokens: int = 20) -> Ask:
    """A chat model from Hugging Face or a folder. It always takes its likeliest words."""
    from transformers import AutoModelForCausalLM, AutoTokenizer, DynamicCache

    tokenizer = AutoTokenizer.from_pretrained(name)
    model = AutoModelForCausalLM.from_pretrained(name, dtype="float32")
    # Every prompt begins with the rules, so the model's work on the last one mostly still holds.
    memory, earlier = DynamicCache(), []

    def ask(prompt: str) -> str:
        chat = [{"role": "user", "content": prompt}]
        inputs = tokenizer.apply_chat_template(
            chat, add_generation_prompt=True, return_tensors="pt", return_dict=True
        )
        tokens = inputs["input_ids"][0].tolist()
        shared = len(os.path.commonprefix([earlier, tokens[:-1]]))  # noqa: RUF071 (of lists)
        if stale := memory.get_seq_length() - shared:
            memory.crop(-stale)
        earlier[:] = tokens
        output = model.generate(**inputs, cache=memory, max_new_tokens=most_tokens, do_sample=False)
        return str(tokenizer.decode(output[0, len(tokens) :], skip_special_tokens=True))

    return ask


class LanguageModelBot:
    """Asks for a move, and sends an illegal or unclear one back with the reason.

    Args:
        rules: The variant.
        seed: Decides the random move that is played once all tries have failed.
        model: The name or folder of a chat model, if there is no `ask`.
        tries: How often to ask for one move.
        ask: Any function from a prompt to a reply. After `None` it is asked again.

    Attributes:
        tries_needed: For each move so far; `None` where all failed.
    """

    def __init__(
        self, rules: se.Rules, seed: int, model: str = MODEL, tries: int = 3, ask: Ask | None = None
    ) -> None:
        self.ask, self.tries = ask or local_model(model), tries
        self.introduction = rules.describe()
        self.random = random.Random(seed)
        self.tries_needed: list[int | None] = []

    def choose(self, view: se.View) -> se.Move:
        prompt = f"{self.introduction}\n\n{view.describe()}"
        for attempt in range(1, self.tries + 1):
            reply = self.ask(prompt) or ""  # An API gives None for a refusal or an empty reply.
            try:
                move = view.read_move(reply)
            except se.IllegalMove as reason:
                prompt += f"\n\nYou replied: {reply[-QUOTED:]}\nThat was refused: {reason}."
            else:
                self.tries_needed.append(attempt)
                return move
        self.tries_needed.append(None)
        return self.random.choice(view.legal_moves())


def random_view(rules: se.Rules, seed: int) -> se.View:
    """One decision of a random game. Each comes from its own game, so that they are independent."""
    game, chance, views = se.Game(rules, seed), random.Random(seed), []
    while not game.is_over:
        views.append(game.view())
        game.play(chance.choice(game.legal_moves()))
    return chance.choice(views)


def report(tries_needed: list[int | None], tries: int) -> str:
    from scipy.stats import binomtest

    lines = []
    for most in dict.fromkeys([1, tries]):
        legal = sum(needed is not None and needed <= most for needed in tries_needed)
        low, high = binomtest(legal, len(tries_needed)).proportion_ci(method="wilson")
        lines.append(
            f"Legal {'at once' if most == 1 else f'within {most} tries'}: {legal} of "
            f"{len(tries_needed)} (95% interval {low:.0%} to {high:.0%})"
        )
    return "\n".join(lines)


def main() -> None:
    parser = argparse.ArgumentParser(description="How often does a language model move legally?")
    parser.add_argument("--model", default=MODEL)
    parser.add_argument("--variant", default="kids")
    parser.add_argument("--positions", type=int, default=30)
    parser.add_argument("--tries", type=int, default=3)
    arguments = parser.parse_args()
    if min(arguments.positions, arguments.tries) < 1:
        parser.error("--positions and --tries must be 1 or more")
    rules = se.load_rules(arguments.variant)
    bot = LanguageModelBot(rules, 0, arguments.model, arguments.tries)
    for seed in range(arguments.positions):
        bot.choose(random_view(rules, seed))
    print(report(bot.tries_needed, arguments.tries))


if __name__ == "__main__":
    main()
