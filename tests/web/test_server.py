import sys
import threading
from pathlib import Path

import pytest

import sequence_env as se
from sequence_agents import make_bot
from sequence_agents.bots.analysis import Analysis
from sequence_agents.play import coach
from sequence_agents.play.boards import saved_boards
from sequence_agents.play.menu import Menu
from sequence_agents.web.guard import MAX_UPLOAD
from sequence_agents.web.lobby import MAX_OPEN, Lobby
from sequence_agents.web.server import listen
from sequence_env.record import Record, Seat, dumps, loads

KIDS, TRAVEL = se.load_rules("kids"), se.load_rules("travel")
SET_UP = {"variant": "kids", "players": 2, "teams": 2, "manualDraw": False}


def seat(lobby, game, *seats):
    key = lobby.open_table(game.rules, seats, game)
    return f"/api/games/{key}", lobby.rooms[key]


def act(client, path, action, **fields):
    version = client.get(path).json()["version"]
    return client.post(f"{path}/{action}", json={"version": version, **fields})


def everything_sent(client, path):
    reads = ["", "/kit", "/record", "/replay?seat=all", "/replay?seat=1&step=0"]
    reads += [
        "/advice?coach=heuristic",
        "/advice?coach=heuristic&step=1",
        "/review?coach=heuristic",
    ]
    answers = [client.get(path + read) for read in reads]
    answers += [act(client, path, "move", move=f"dead {card}") for card in KIDS.board_cards]
    return [(answer.status_code, answer.text) for answer in answers]


@pytest.mark.parametrize("seats", [("person", "greedy"), ("greedy", "person")])
def test_nothing_sent_in_play_depends_on_the_hidden_cards(seats, client, lobby, played):
    view = played("kids", moves=2).view(seats.index("person"))
    games = [view.sample(seed) for seed in (1, 2)]
    assert games[0].hands != games[1].hands
    first, second = (everything_sent(client, seat(lobby, game, *seats)[0]) for game in games)
    assert first == second
    assert [status for status, _ in first[:5]] == [200, 200, 403, 403, 403]


@pytest.mark.parametrize("seats", [("person", "person"), ("greedy", "greedy")])
def test_behind_the_curtain_and_among_bots_no_hand_is_sent(seats, client, lobby, played):
    game = played("kids", moves=2)
    other = game.view(0).sample(1).view(1).sample(2)
    assert all(mine != theirs for mine, theirs in zip(game.hands, other.hands, strict=True))
    first, second = (everything_sent(client, seat(lobby, g, *seats)[0]) for g in (game, other))
    assert first == second


def test_the_curtain_falls_as_soon_as_the_turn_passes(client, lobby, played):
    path, table = seat(lobby, played("kids", moves=2), "person", "person")
    shown = act(client, path, "reveal").json()
    assert shown["position"]["hands"] == [{"seat": 0, "cards": table.game.hands[0]}]
    after = act(client, path, "move", move=shown["turn"]["moves"][0]["text"]).json()
    assert (after["stage"], after["position"]["hands"], after["turn"]) == ("curtain", [], None)


def test_a_game_is_saved_to_disk_in_play_and_downloaded_at_its_end(client, lobby, played):
    path, table = seat(lobby, played("kids", moves=2), "person", "greedy")
    first, second = (client.post(f"{path}/save").json() for _ in range(2))
    assert list(first) == ["path"] and first != second
    assert se.Game.load(first["path"]).hands == table.game.hands
    act(client, path, "resign")
    assert loads(client.get(f"{path}/record").content).forfeiter == 0


def test_a_doubled_or_illegal_move_changes_nothing(client, lobby):
    game = se.Game.from_position(KIDS, hands=[["unicorn", "unicorn"], ["fox"]])
    path, table = seat(lobby, game, "person", "person")
    act(client, path, "start")
    version = act(client, path, "reveal").json()["version"]
    assert "holds no fox" in act(client, path, "move", move="fox f2").json()["error"]
    click = {"version": version, "move": "unicorn b1"}
    first, second = (client.post(f"{path}/move", json=click) for _ in range(2))
    assert (first.status_code, second.status_code) == (200, 409)
    assert "changed nothing" in second.json()["error"]
    assert len(table.game.history) == 1


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "other.example"},
        {"Host": "127.0.0.1.other.example:8150"},
        {"Origin": "http://other.example"},
        {"Origin": "http://127.0.0.1:9999"},
        {"Origin": "null"},
    ],
)
def test_a_foreign_host_or_origin_is_refused(headers, client, lobby):
    deal = {**SET_UP, "seats": ["person", "greedy"]}
    assert client.get("/", headers=headers).status_code == 403
    assert client.post("/api/games", json=deal, headers=headers).status_code == 403
    assert not lobby.rooms
    tunnelled = {"Host": "localhost:9000", "Origin": "http://localhost:9000"}
    assert client.post("/api/games", json=deal, headers=tunnelled).status_code == 201


def test_the_server_listens_on_loopback_and_names_a_taken_port():
    with listen(0) as listener:
        host, port = listener.getsockname()
        assert host == "127.0.0.1"
        with pytest.raises(ValueError, match=f"cannot listen on port {port}"):
            listen(port)


def test_the_page_cannot_name_a_file(client, lobby, tmp_path, awkward_variant):
    (tmp_path / "bot.py").write_text("raise SystemExit('imported')")
    wrong = [
        {"variant": str(awkward_variant), "players": 4, "teams": 4, "seats": ["person"] * 4},
        {"seats": ["person", f"{tmp_path / 'bot.py'}:Bot"]},
        {"seats": ["person", "search@simulations=99999999"]},
        {"seats": ["person", ["greedy"]]},
        {"seats": ["person"]},
        {"players": 5},
        {"players": "2"},
    ]
    for change in wrong:
        answer = client.post("/api/games", json={**SET_UP, "seats": ["person"] * 2, **change})
        assert answer.status_code == 400 and "imported" not in answer.text
    for body in (b"", b"[]", b"\xff", b"[" * 9000):
        assert client.post("/api/games", content=body).status_code == 400
    assert client.get("/static/..%2Fserver.py").status_code == 404
    assert not lobby.rooms


def test_uploads_and_open_games_are_limited(client, lobby, played):
    chunks = (b" " * 2**20 for _ in range(MAX_UPLOAD // 2**20 + 1))
    assert client.post("/api/records", content=chunks).status_code == 413
    assert client.post("/api/records", content=dumps(played("kids"))).status_code == 201
    deal = {**SET_UP, "seats": ["person", "greedy"]}
    answers = [client.post("/api/games", json=deal) for _ in range(MAX_OPEN + 1)]
    assert [answer.status_code for answer in answers] == [201] * MAX_OPEN + [429]
    assert len({table.game.seed for table in lobby.rooms.values()}) == MAX_OPEN
    client.delete(f"/api/games/{answers[0].json()['key']}")
    assert client.post("/api/games", json=deal).status_code == 201


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_of_many_games_is_stepped_through(encoding, client, played):
    games = [played("kids"), played("travel")]
    lines = [*map(dumps, games), "", dumps(games[0])[:-200]]
    key = client.post("/api/records", content="\r\n".join(lines).encode(encoding)).json()["key"]
    replay = f"/api/games/{key}/replay"
    fifth = list(games[1].replay())[5]
    one = client.get(f"{replay}?game=1&step=5&seat=1").json()["position"]
    assert (one["chips"], one["hands"]) == (fifth.chips, [{"seat": 1, "cards": fifth.hands[1]}])
    both = client.get(f"{replay}?game=1&step=5&seat=all").json()["position"]
    assert [hand["cards"] for hand in both["hands"]] == fifth.hands
    assert "game 2: the record is cut off" in client.get(f"{replay}?game=2").json()["error"]
    for query in ("game=3", "step=999", "step=-1", "seat=2", "seat=x"):
        assert client.get(f"{replay}?{query}").status_code == 400


def test_the_coach_gives_the_bots_own_numbers(client, lobby, played):
    path, table = seat(lobby, played("kids", moves=4), "person", "greedy")
    analysis = make_bot("heuristic", KIDS).analyse(table.game.view())
    advice = client.get(f"{path}/advice?coach=heuristic").json()
    assert advice["chance"] == analysis.win_chance
    assert [move["value"] for move in advice["moves"]] == sorted(analysis.values.values())[::-1]
    assert client.get(f"{path}/advice?coach=greedy").status_code == 400


def test_the_review_finds_a_missed_win(lobby):
    hands = [["giraffe", "whale", "panda"], ["fox", "lion", "shark"]]
    game = se.Game.from_position(KIDS, chips={"b1": 0, "c1": 0}, hands=hands)
    for move in ("whale d6", "fox f2", "giraffe d1"):
        game.play(move)
    review = coach.review(make_bot("heuristic", KIDS), game, 0)
    assert [decision.step for decision in review.decisions] == [0, 2] and review.score == 1
    (missed,) = review.costliest
    assert (str(missed.played), str(missed.best)) == ("whale d6", "giraffe d1")


def test_a_winning_move_costs_nothing_whatever_the_coach_says():
    class Blind:
        def analyse(self, view):
            values = {move: 0.9 - 0.4 * (move.kind != "card") for move in view.legal_moves()}
            return Analysis(values, 0.2, unit="chance")

    game = se.Game.from_position(KIDS, chips={"b1": 0, "c1": 0}, hands=[["unicorn", "fox"], []])
    advice = coach.assess(Blind(), game.view())
    assert (str(advice.best), advice.win_chance) == ("unicorn d1", 1)
    assert list(advice.ranks().values())[:5] == [1, 2, 2, 4, 4]
    assert [advice.shown(move) for move in advice.values][:2] == ["wins", "90.0%"]
    game.play("unicorn d1")
    assert coach.review(Blind(), game, 0).costliest == []


@pytest.mark.slow
def test_the_champions_review_of_a_game_won_with_the_wild_card(lobby):
    lobby = Lobby(lobby.menu, 79, lobby.save_folder)
    rules = se.load_rules("kids", first="cut")
    table = lobby.rooms[lobby.open_table(rules, ["person", "heuristic"])]
    table.start()
    for move in ("wolf e1", "dragon d4", "giraffe d1", "unicorn f1"):
        while table.stage == "bot":
            table.think().wait(0.1)
            table.settle()
        table.play(move)
    review = coach.review(make_bot("champion@simulations=50", rules), table.game, 0)
    assert (review.score, review.decisions[-1].cost, review.decisions[-1].win_chance) == (1, 0, 1)


def test_an_unfinished_record_keeps_its_secrets_and_loads_no_bot(client, lobby, played, tmp_path):
    (tmp_path / "bot.py").write_text("raise SystemExit('imported')")
    name, game = f"{tmp_path / 'bot.py'}:Bot", played("kids", moves=2)
    saved = Record(game, [Seat("Ada", person=True), Seat(name)])
    path = f"/api/games/{client.post('/api/records', content=dumps(saved)).json()['key']}"
    unfinished = client.get(f"{path}/kit").json()["unfinished"]
    assert (unfinished["seats"], unfinished["missing"]) == (["person", None], [name])
    secrets = ["record", "replay?seat=1", "replay?seat=all", "review?coach=heuristic&seat=1"]
    for read in [*secrets, "advice?coach=heuristic&step=1"]:
        assert client.get(f"{path}/{read}").status_code == 403
    assert client.post(f"{path}/resume", json={"seats": ["person", name]}).status_code == 400
    key = client.post(f"{path}/resume", json={"seats": ["person", "greedy"]}).json()["key"]
    assert lobby.rooms[key].game.deck == game.deck


def test_a_player_with_choose_batch_is_made_once(client, lobby, tmp_path):
    (tmp_path / "batched.py").write_text(
        "class Last:\n"
        "    made = 0\n"
        "    def __init__(self, rules, seed): Last.made += 1\n"
        "    def choose_batch(self, observations, masks, seeds):\n"
        "        assert Last.made == 1\n"
        "        return [mask.nonzero()[0][-1] for mask in masks]\n"
    )
    lobby.menu.add_bot(f"{tmp_path / 'batched.py'}:Last")
    for _ in range(2):
        key = client.post("/api/games", json={**SET_UP, "seats": ["Last"] * 2}).json()["key"]
        path, game = f"/api/games/{key}", lobby.rooms[key].game
        act(client, path, "start")
        while len(game.history) < 3:
            assert act(client, path, "bot").json()["notices"] == []
        assert game.history[0][1] == next(game.replay()).legal_moves()[-1]


def test_a_fault_of_ours_is_not_passed_off_as_the_users(client, monkeypatch):
    monkeypatch.setattr("sequence_agents.web.payloads.lobby", lambda lobby: int("ours"))
    with pytest.raises(ValueError, match="ours"):
        client.get("/api/lobby")


def raising(view):
    raise RuntimeError(f"my hand is {view.hand}")


@pytest.mark.parametrize(
    "choose", [raising, lambda view: sys.exit(1), lambda view: None, lambda view: "dragon b1"]
)
def test_a_failing_bot_is_replaced_and_its_hand_stays_secret(choose, client, lobby, capsys):
    bot = type("Bot", (), {"choose": staticmethod(choose)})
    lobby.menu.factories["mine"] = lambda rules, seed: bot()
    game = se.Game.from_position(KIDS, hands=[["dragon", "fox"], ["lion"]])
    path, table = seat(lobby, game, "mine", "person")
    act(client, path, "start")
    while table.stage == "bot":
        answer = act(client, path, "bot")
        assert "dragon" not in answer.text
    assert "greedy plays that seat" in answer.json()["notices"][0]
    assert "Traceback" in capsys.readouterr().err
    assert game.history[0][1].card == "fox"


@pytest.mark.parametrize("by_hand", [True, False])
def test_a_bot_that_hangs_blocks_nothing(by_hand, client, lobby):
    released = threading.Event()
    lobby.menu.factories["stuck"] = lambda rules, seed: released.wait()
    lobby.move_timeout = 1000 if by_hand else 0.01
    path, table = seat(lobby, se.Game(KIDS, 0), "stuck", "person")
    try:
        act(client, path, "start")
        answer = act(client, path, "bot").json()
        if by_hand:
            assert answer["stage"] == "bot" and answer["thinking"] > 0
            act(client, path, "replace-bot")
        while table.stage == "bot":
            act(client, path, "bot")
        assert len(table.game.history) == len(table.notices) == 1
    finally:
        released.set()


def test_only_bots_that_can_play_the_rules_are_offered(client, lobby, tmp_path):
    Path(tmp_path / "picky.py").write_text(
        "class Picky:\n"
        "    def __init__(self, rules, seed): assert rules.name == 'kids'\n"
        "    def choose(self, view): return view.legal_moves()[0]\n"
    )
    assert lobby.menu.add_bot(f"{tmp_path / 'picky.py'}:Picky") == "Picky"
    assert "Picky" in client.post("/api/offers", json=SET_UP).json()["bots"]
    travel = client.post("/api/offers", json={**SET_UP, "variant": "travel"}).json()
    assert travel["bots"] == ["heuristic", "random", "greedy"]


def test_a_printed_board_is_checked_and_kept_beside_the_others(client, lobby, capsys):
    cards = [card for row in TRAVEL.board for card in row][::-1]
    wrong = [{"cards": cards[:-1]}, {"cards": [*cards, '"""']}, {"cards": [1]}]
    for change in [*wrong, {"variant": "../travel"}]:
        answer = client.post(
            "/api/table/board", json={"variant": "travel", "cards": cards} | change
        )
        assert answer.status_code == 400
    assert not lobby.save_folder.exists()
    for order in (cards, sorted(cards)):
        client.post("/api/table/board", json={"variant": "travel", "cards": order})
    (lobby.save_folder / "my-damaged.toml").write_text("board =")
    menu = Menu()
    menu.add_boards(saved_boards(lobby.save_folder))
    assert menu.variants["my-travel"][0].board[0] == tuple(cards[:8])
    assert menu.variants["my-travel-2"][0].board[0] == tuple(sorted(cards)[:8])
    assert "my-damaged.toml" in capsys.readouterr().err
