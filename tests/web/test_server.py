import io
import re
import socket
import sys
import threading
import time
from itertools import product
from pathlib import Path
from types import SimpleNamespace

import pytest
import segno
from starlette.testclient import TestClient

import sequence_env as se
from sequence_agents import make_bot
from sequence_agents.bots.analysis import Analysis
from sequence_agents.cli import main
from sequence_agents.play import coach
from sequence_agents.play.boards import saved_boards
from sequence_agents.play.menu import Menu
from sequence_agents.web.guard import MAX_UPLOAD
from sequence_agents.web.lobby import MAX_OPEN, Lobby
from sequence_agents.web.server import listen
from sequence_env.record import Record, RecordFile, Seat, dumps, loads

KIDS, TRAVEL = se.load_rules("kids"), se.load_rules("travel")
SET_UP = {"variant": "kids", "players": 2, "teams": 2, "manualDraw": False}


def seat(lobby, game, *seats):
    key = lobby.open_table(game.rules, seats, Record(game))
    return f"/api/games/{key}", lobby.rooms[key]


def act(client, path, action, **fields):
    version = client.get(path).json()["version"]
    return client.post(f"{path}/{action}", json={"version": version, **fields})


def consult(client, address):
    while (answer := client.get(address)).status_code == 202:
        pass
    return answer


def everything_sent(client, path):
    reads = ["", "/kit", "/record", "/replay?seat=all", "/replay?seat=1&step=0"]
    reads += [
        "/advice?coach=heuristic",
        "/advice?coach=heuristic&step=1",
        "/review?coach=heuristic",
    ]
    answers = [consult(client, path + read) for read in reads]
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
    assert list(first) == ["path"] and first == second
    assert se.Game.load(first["path"]).hands == table.game.hands
    act(client, path, "resign")
    assert loads(client.get(f"{path}/record").content).forfeiter == 0
    assert client.post(f"{path}/save").json() != first
    (lobby.save_folder / "notes.json").write_text(dumps(table.game))
    listed = {saved["name"] for saved in client.get("/api/games").json()["saved"]}
    assert listed == {"kids-1.json", "kids-2.json"}
    names = ["kids-1.json", "notes.json", "..%2Fgames%2Fkids-1.json"]
    assert [client.post(f"/api/saved/{name}").status_code for name in names] == [201, 404, 404]


def test_an_error_of_the_system_is_told_in_words(client, lobby, played):
    lobby.save_folder.touch()
    lobby.save_folder /= "inside"
    path, _ = seat(lobby, played("kids", moves=2), "person", "greedy")
    error = client.post(f"{path}/save").json()["error"]
    assert error.startswith(f"cannot use {lobby.save_folder}: ") and "Errno" not in error


def test_open_games_keep_their_order_when_used(client, lobby):
    paths = [seat(lobby, se.Game(KIDS, 0), "person", "greedy")[0] for _ in range(2)]
    client.get(paths[0])
    titles = [room["title"] for room in client.get("/api/games").json()["rooms"]]
    assert titles == ["2. kids: You, greedy", "1. kids: You, greedy"]


def test_a_paused_table_moves_only_by_a_step(client, lobby, played):
    path, table = seat(lobby, played("kids", moves=2), "greedy", "greedy")
    client.post(f"{path}/pause", json={"version": -1})
    assert act(client, path, "bot").json()["paused"] and len(table.game.history) == 2
    while len(table.game.history) == 2:
        assert act(client, path, "bot", step=True).json()["paused"]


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
        with socket.create_connection((host, port)), listener.accept()[0] as connection:
            assert connection.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)
        with pytest.raises(ValueError, match=f"cannot listen on port {port}"):
            listen(port)


def test_with_lan_nothing_is_served_without_the_secret(monkeypatch, capsys, tmp_path):
    served = []

    def run(server, sockets):
        served.append((server.config.app, sockets[0].getsockname()[0]))

    def adapter(address):
        return [SimpleNamespace(family=socket.AF_INET, address=address)]

    own = {"lo": "127.0.0.1", "docker": "172.17.0.1", "wifi": "192.168.1.5", "off": "10.0.0.2"}
    monkeypatch.setattr("psutil.net_if_addrs", lambda: {n: adapter(a) for n, a in own.items()})
    monkeypatch.setattr(
        "psutil.net_if_stats", lambda: {n: SimpleNamespace(isup=n != "off") for n in own}
    )
    monkeypatch.setattr("uvicorn.Server.run", run)
    monkeypatch.setattr(Menu, "add_installed_bots", lambda menu: None)
    words = ["play", "--port", "0", "--no-browser", "--seed", "1", "--save-folder", str(tmp_path)]
    assert [main([*words, *flag]) for flag in (["--lan"], ["--lan"], [])] == [0, 0, 0]
    assert [host for _, host in served] == ["0.0.0.0", "0.0.0.0", "127.0.0.1"]
    said = capsys.readouterr().out
    assert re.findall(r"//([\d.]+):\d+/\S+/#table", said) == ["192.168.1.5", "172.17.0.1"] * 2
    secret, later = re.findall(r"127.0.0.1:\d+/(\S{22})/", said)
    code = io.StringIO()
    segno.make_qr(re.search(r"http://192\S+", said)[0]).terminal(code, compact=True)
    assert secret != later and code.getvalue() in said
    for host in ("127.0.0.1", "192.168.1.5"):  # a name in a header: this client opens no socket
        client = TestClient(served[0][0], base_url=f"http://{host}:8150")
        for path in ("/", "/static/main.js", "/api/lobby"):
            assert client.get(f"/{secret}{path}").status_code == 200
            for wrong in ("", f"/{later}", f"/{secret[:-1]}", f"/{secret}x", "/é"):
                refused = client.get(wrong + path)
                assert refused.status_code == 403 and secret not in refused.text
        foreign = {"Origin": "http://other.example"}
        assert client.get(f"/{secret}/", headers=foreign).status_code == 403

    del own["wifi"], own["docker"]
    assert main([*words, "--lan"]) == 2 and "is on none" in capsys.readouterr().err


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
    advice = consult(client, f"{path}/advice?coach=heuristic").json()
    assert advice["chance"] == analysis.win_chance
    assert [move["value"] for move in advice["moves"]] == sorted(analysis.values.values())[::-1]
    assert client.get(f"{path}/advice?coach=greedy").status_code == 400


def test_the_move_timeout_is_for_each_move_of_a_review(client, lobby, played, monkeypatch):
    clock, released = SimpleNamespace(now=0), threading.Event()

    class Slow:
        seconds = 2

        def analyse(self, view):
            clock.now += self.seconds
            if self.seconds > 3:
                released.wait()
            time.sleep(0.01)  # so that the page asks meanwhile
            return Analysis(dict.fromkeys(view.legal_moves(), 0.5), 0.5, unit="chance")

    lobby.move_timeout, lobby.menu.factories["slow"] = 3, lambda rules, seed: Slow()
    monkeypatch.setattr(
        "sequence_agents.play.jobs.time", SimpleNamespace(monotonic=lambda: clock.now)
    )
    monkeypatch.setattr("sequence_agents.web.lobby._POLL_SECONDS", 0)
    monkeypatch.setattr("sequence_agents.play.jobs._ABANDONED_SECONDS", 1000)
    path, table = seat(lobby, played("kids"), "person", "greedy")
    points = consult(client, f"{path}/review?coach=slow").json()["points"]
    assert len(points) == sum(seat == 0 for seat, _ in table.game.history) > 2
    Slow.seconds = 4
    assert "longer over one move" in consult(client, f"{path}/review?coach=slow").json()["error"]
    released.set()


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
    assert (unfinished["seats"], unfinished["missing"]) == (["person", "heuristic"], [name])
    secrets = ["record", "replay?seat=1", "replay?seat=all", "review?coach=heuristic&seat=1"]
    for read in [*secrets, "advice?coach=heuristic&step=1"]:
        assert client.get(f"{path}/{read}").status_code == 403
    assert client.post(f"{path}/resume", json={"seats": ["person", name]}).status_code == 400
    key = client.post(f"{path}/resume", json={"seats": ["person", "greedy"]}).json()["key"]
    assert lobby.rooms[key].game.deck == game.deck


def test_a_player_with_choose_batch_is_made_once_and_gets_its_history(client, lobby, tmp_path):
    (tmp_path / "batched.py").write_text(
        "class Last:\n"
        "    made, history = 0, 2\n"
        "    def __init__(self, rules, seed): Last.made += 1\n"
        "    def choose_batch(self, observations, masks, seeds, history):\n"
        "        assert Last.made == 1 and history.shape == (1, 2, 2)\n"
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


def test_each_move_is_credited_to_whoever_made_it(client, lobby):
    class Once:
        def choose(self, view):
            return view.legal_moves()[0 if view.turns == 0 else 999]

    lobby.menu.factories["mine"] = lambda rules, seed: Once()
    path, table = seat(lobby, se.Game(KIDS, 0), "mine", "random")
    act(client, path, "start")
    while table.stage == "bot":
        shown = act(client, path, "bot").json()["position"]
    assert [line["text"].split()[0] for line in shown["log"][:3]] == ["mine", "random", "greedy"]
    assert shown["outcome"] == "greedy won, playing blue!"
    saved = client.get(f"{path}/record").content
    assert RecordFile(saved).record(0).seats[0] == Seat("greedy", since=2, earlier=(Seat("mine"),))
    key = client.post("/api/records", content=saved).json()["key"]
    first = client.get(f"/api/games/{key}/replay?step=0").json()
    assert first["position"]["seats"][0]["name"] == "mine"
    assert first["notices"] == ["greedy took over from mine at move 3."]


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


@pytest.mark.filterwarnings("ignore:.*plays other rules")
def test_a_network_that_learnt_other_rules_says_so_and_is_not_the_usual_coach():
    menu, with_heart = Menu(), se.load_rules("kids", heart="c3 d3")
    for name in ("champion", "search"):
        menu.add_bot(name)
    assert [menu.offers(rules)[1][0] for rules in (KIDS, with_heart)] == ["champion", "search"]
    lines = [dict(menu.describe(["champion"], rules))["champion"] for rules in (KIDS, with_heart)]
    assert ["heart none, not c3,d3" in line for line in lines] == [False, True]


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

    own = lobby.save_folder / "my-travel.toml"
    own.write_text(edited := f"{own.read_text()}hand_size = 5\n")
    for action, name in product(("board", "remove_board"), ("my-travel", "my-damaged")):
        answer = client.post(f"/api/table/{action}", json={"variant": name, "cards": cards})
        assert answer.status_code == 400
    assert client.post("/api/table/remove_board", json={"variant": "travel"}).status_code == 400
    assert own.read_text() == edited and len(saved_boards(lobby.save_folder)) == 3
