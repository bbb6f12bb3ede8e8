"""A reply gives the move that was meant, or a refusal, and never another move.

The replies here and in data/replies.json are model-written and model-labelled.
"""

import json
from pathlib import Path

import pytest

import sequence_env as se
from sequence_env.text.replies import MAX_REPLY

HAND = ["7H", "TS", "AS", "J1", "J2", "2S", "QC"]
CHIPS = {"b1": 1, "g9": 1, "c3": 1}
VIEW = se.Game.from_position(se.load_rules("classic"), CHIPS, hands=[HAND, []]).view()
CASES = json.loads((Path(__file__).parents[1] / "data" / "replies.json").read_text("utf-8"))


def read(reply, view=VIEW):
    try:
        return str(view.read_move(reply))
    except se.IllegalMove:
        return None


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["kind"])
def test_each_kind_of_reply(case):
    assert read(case["reply"]) == case["move"]


# Each marks the move {card} {cell} as its answer.
MARKED = [
    "Final answer: {card} {cell}",
    "**Final Answer:** `{card} {cell}`",
    "**Final answer**: **{card}** on **{cell}**.",
    "## Final Answer\n\n{card} {cell}",
    "Final answer:\n```\n{card} {cell}\n```",
    "The final answer is {card} {cell}.",
    "FINAL ANSWER: I play {card} on {cell}",
    "Answer: {card} {cell} (stronger than AS b3)",
    "Move: {card} {cell}\nReason: AS b3 leaves the row open",
    "My move: {card} -> {cell}",
    "- **Best move:** {card} {cell} - it extends the row",
    "Action: {card} {cell}",
    "Final answer - {card} {cell} (I don't need the ace yet)",
    "[ANSWER] {card} {cell} [/ANSWER]",
    "Card: {card}\nCell: {cell}",
    "**Cell:** {cell}\n**Card:** {card}",
    "Card: {card}, Position: {cell}",
    "<answer>{card} {cell}</answer>",
    "<move>\n{card} {cell}\n</move><reason>I play AS b3 only if I must</reason>",
    "<answer><cell>{cell}</cell>\n<card>{card}</card></answer>",
    '<answer>{{"move": "{card} {cell}"}}</answer>',
    "$\\boxed{{{card}\\ {cell}}}$",
    "Final answer: $\\boxed{{\\textbf{{{card} {cell}}}}}$",
    '```json\n{{\n  "reasoning": "Move: AS b3 {{is}} poor",\n  "move": "{card} {cell}",\n}}\n```',
    '{{"move": "{card} {cell}", "alternatives": [{{"move": "AS b3"}}], "confidence": 0.9}}',
    '{{"not": {{"card": "AS", "cell": "b3"}}, "move": {{"card": "{card}", "cell": "{cell}"}}}}',
    '{{"action": "play", "card": "{card}", "position": "{cell}", "sure": true}}',
    '{{"move": "{card}", "cell": "{cell}"}}',
    '{{"bestMove": ["{card}", "{cell}"]}}',
    "{{'why': \"AS b3 isn't good\", 'move': '{card} {cell}', 'next': None}}",
    '{{move: "{card} {cell}"}}',
    '{{"name": "play", "arguments": "{{\\"move\\": \\"{card} {cell}\\"}}"}}',
]
BEFORE = [
    "",
    "AS b3 is poor.\n",
    "<think>Final answer: AS b3. No, wait.</think>\n",
    "I play AS b3. \\boxed{AS b3}\n</think>\n\n",
    "[THINK]Move: AS b3[/THINK]",
    "<|channel|>analysis<|message|>Move: AS b3<|end|><|channel|>final<|message|>",
    "Options:\n- AS b3\n- TS j2\n\nOpponent's move: 2S b1\n\n",
    "Let's play AS b3. Hmm, that loses.\r\n\r\n",
]
AFTER = ["", "\n\nNext turn I will play AS b3.", "\nAlternatives:\n- AS b3\n- TS j2", "<|im_end|>"]


@pytest.mark.parametrize("form", MARKED)
def test_a_marked_answer_is_read_or_refused_whatever_surrounds_it(form):
    for around in [before + "@" + after for before in BEFORE for after in AFTER]:
        for card, cell, move in [("7H", "d6", "7H d6"), ("J2", "e5", "J2 e5"), ("7H", "a5", None)]:
            reply = around.replace("@", form.format(card=card, cell=cell))
            assert read(reply) == move, reply


PROSE = {
    "7H d6": [
        "7H d6",
        "7♥️ at (d6)",
        "7H, d6",
        "```\n7H d6\n```",
        "Play 7H on d6.",
        "I thought of TS j2, but I'll play 7H d6.",
        "TS c1 is not there, sorry. Move: `7h → D6`",
        "The seven of hearts on square d6 looks best",
        "7H d6 with J2 in reserve",
        "7H d6, as d7 is open, and I keep QC, J2",
        "7H d6, so that they cannot use j2 or j3",
        "7H d6\n\nThis extends my row, and is stronger than AS b3.",
        "AS b3 opens the top.\nTS j2 is slow.\n\n**7H d6**",
        "I play 7H d6 and not TS j2",
        "I play 7H d6 rather than AS b3. If they block, I play TS j2.",
        "I will play 7H d6. AS b3 would waste the ace.",
        "If I play AS b3, they win. So I play my 7H, placing a chip on d6.",
        "As b3 is far away, I choose 7H d6.",
        "After some thought, I\u2019m going to place a chip on d6 with my 7H.",
        "The best move is 7H d6 because the other row is weak.",
        "Here is my move:\n\n7H d6",
        "I must end with 'Final answer: MOVE'.\nFinal answer: 7H d6",
        "Move: AS b3\nThat loses.\nFinal answer: 7H d6",
        "Final answer: $\\boxed{7\\heartsuit\\ d6}$",
    ],
    "TS j2": ['{"card": "10S", "cell": "j2"}', "TS J2", "I cover j2 with my TS"],
    "AS b3": ["as b3", "Final answer: as b3"],
    "J2 j2": ["j2 j2", "J2 J2"],
    "J2 e5": [
        "my two-eyed jack to e5",
        "Jack of diamonds at e5!",
        "I use the wild card on e5",
        "I use the wild card J2 on e5",
        "J2 (wild) e5",
        "7H d6 is weak. I cover e5 with my J2",
    ],
    "J1 c3": ["Use J1 to remove the chip on c3", "I remove the green chip on c3 with J1."],
    "dead 2S": [
        "First I turn in my 2S.",
        "dead card: 2♠",
        "Final answer: dead 2S, then 7H d6",
        '{"action": "dead", "card": "2S"}',
    ],
}


@pytest.mark.parametrize("move", PROSE)
def test_a_move_that_is_plainly_stated_is_read(move):
    assert {reply: read(reply) for reply in PROSE[move]} == dict.fromkeys(PROSE[move], move)


UNCLEAR = [
    "",
    "I would go for d6, or play a heart on e5",
    "AS b3 does not help me.",
    "AS b3 leaves the row open",
    "AS b3, which is weak",
    "AS b3 is best avoided. The seven goes on d6.",
    "AS b3 looks best at first glance.",
    "AS b3 looks best. But the centre matters more, so the seven it is.",
    "AS b3 to start with is a mistake",
    "AS b3 and TS j2 are both weak, so the seven.",
    "I play AS b3 in such positions as a rule. Here the seven is right.",
    "Best move: AS b3 for the opponent. Mine is the seven.",
    "I play " + "it on the " * 30,
    "I play " * 3000,
    "AS b3? Let me see",
    "Should I play AS b3",
    "I won't play AS b3.",
    "I don't think I'll play AS b3.",
    "I could play AS b3",
    "I would play AS b3, but the row is open.",
    "If they block, I play AS b3.",
    "I will play AS b3 next turn. Now I extend my row.",
    "The opponent's best move is AS b3.",
    "Their last move: AS b3",
    "I play AS b3 or 7H d6.",
    "I play AS b3. However, 7H d6 is better.",
    "I play AS b3. Hmm, no.",
    "I play 7H on d6 or i5",
    "I play my two-eyed jack (J2).",
    "I play the wild card J2",
    "I play TS, J2 can wait",
    "As b3 is open, I want it.",
    "Keep cells such as b3",
    "7H d6, AS b3, TS j2",
    "7H d6\nAS b3",
    "Options:\nAS b3\n7H d6",
    "Moves that I reject:\nAS b3",
    "1. 7H d6 is slow.\n2. AS b3",
    "7H d6. No, better: 8H i4",
    "Move: AS b3\nHowever, 7H d6 would be even better.",
    "Answer: let me think. I play AS b3. Or 7H d6.",
    "Move: AS b3 - weak, it leaves",
    "Move: AS b3\nMove: 7H d6",
    "Move: AS b3\n\nActually, the middle is stronger.",
    "Move: AS b3\n\nI play 7H d6.",
    "Final answer: AS b3\nWait, that is covered.",
    "Final answer: AS b3 or 7H d6",
    "Final answer: AS b3, 7H d6",
    "Final answer: 7H d6/i5",
    "Final answer: not AS b3",
    "I play AS b3.\nFinal answer:",
    "Move: AS b3\nFinal answer: 7H",
    "<think>\nFinal answer: AS b3",
    "<reasoning>I play AS b3.</reasoning><move></move>",
    'I play AS b3. {"move": null}',
    '{"thought": "I play AS b3"}',
    '{"thought": "I play AS b3. Move: AS b3", "mo',
    '{"move": "AS b3", "move": "7H d6"}',
    '{"move": "AS b3", "card": "7H", "cell": "d6"}',
    '{"move": ["AS b3", "7H d6"]}',
    '{"candidates": [{"move": "AS b3"}]}',
    VIEW.describe(),
    VIEW.rules.describe(),
]


@pytest.mark.parametrize("reply", UNCLEAR, ids=lambda reply: reply[:50])
def test_an_unclear_reply_is_asked_for_the_exact_form(reply):
    with pytest.raises(se.UnreadableMove, match="end it with the line 'Final answer: MOVE'"):
        VIEW.read_move(reply)


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        ("8H i4", "holds no 8H"),
        ("7H c4", "c4 shows 6C; 7H is on i5 and d6"),
        ("7H k11", "not a cell"),
        ("pass", "only a player with no play may pass"),
        ("J2 c3", "c3 is covered"),
        ("J2 J1", "j1 is a free space"),
        ("dead 7H", "not dead"),
        ("draw", "only with draw = 'manual'"),
    ],
)
def test_an_illegal_answer_is_refused_with_its_reason(answer, reason):
    for reply in (answer, f"I play AS b3.\nFinal answer: {answer}"):
        with pytest.raises(se.IllegalMove, match=reason):
            VIEW.read_move(reply)


def test_a_reply_is_read_up_to_its_limit():
    marks, answer = "\u0301\u0316" * MAX_REPLY, "\nFinal answer: 7H d6"
    reply = marks[: MAX_REPLY - len(answer)] + answer
    assert read(reply) == "7H d6"
    with pytest.raises(se.UnreadableMove, match="longer than 500,000 characters"):
        VIEW.read_move(f" {reply}")


TAKES = {
    "take QS": [
        "Final answer: take QS",
        "Final answer: QS",
        "I'll take the queen of spades, since 8H is far from my row.",
        "I pick up Q♠ from the draft.",
        '{"action": "take", "card": "QS", "reason": "better than 8H"}',
        "<think>take 8H</think>**take QS**",
    ],
    "take J2": ["I take the two-eyed jack (J2).", "Move: J2", "I choose the wild card"],
    None: [
        "I take QS or 8H.",
        "Final answer: QS, 8H",
        "I take QS. However, 8H is better.",
        "QS does not help me.",
        "They will take QS.",
        "As usual.",
        "Final answer: take 2S",
        "Final answer: 8H i4",
    ],
}


def test_a_take_is_read_only_when_it_is_asked_for():
    rules, draft = se.load_rules("melbourne"), ["QS", "8H", "J2", "AS", "3C"]
    game = se.Game.from_position(rules, hands=[["7H"], []], draft=draft)
    assert read("I play 7H d6, and then take QS.", game.view()) == "7H d6"
    assert read("take QS", game.view()) is None
    game.play("7H d6")
    for move, replies in TAKES.items():
        assert {r: read(r, game.view()) for r in replies} == dict.fromkeys(replies, move)
