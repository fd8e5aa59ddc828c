"""Answers as models write them: talk, records, sums and small changes."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from traces import case, outcome, result, search, tool, trace
from whichlayer import Document
from whichlayer_evaluators._scoring.text import sentences
from whichlayer_evaluators._scoring.verifier.records import Record, blocks

POLICY = "Repairs take 6 working days. The warranty covers the frame. Helmets are sold separately."
FACT = "Repairs take 6 working days."
TABLE = "| Bike | Day rate | Gears |\n|---|---|---|\n| City | $14 | 3 |\n| Cargo | $38 | 8 |"
CSV = "bike,day_rate,gears\nCity,$14,3\nCargo,$38,8"
ROWS = json.dumps([{"bike": "City", "day_rate": 14}, {"bike": "Cargo", "day_rate": 38}])
MATRIX = "| Item | City | Cargo |\n|---|---|---|\n| Day rate | $14 | $38 |\n| Deposit | $55 | $90 |"
BOOKINGS = json.dumps(
    [
        {
            "booking_id": "B-71",
            "riders": ["Ada", "Bo", "Cy"],
            "legs": [
                {"route_id": "R-1", "date": "2025-06-03", "price": 47},
                {"route_id": "R-2", "date": "2025-06-04", "price": 66},
            ],
        },
        {
            "booking_id": "B-72",
            "riders": ["Ada"],
            "legs": [{"route_id": "R-9", "date": "2025-06-19", "price": 83}],
        },
    ]
)
SHOP = json.dumps(
    {"name": "Spoke", "city": "Ghent", "has_parking": False, "delivery": True, "workshop": None}
)


def checked(answer, evidence, question="Can you help?"):
    found = trace(search("q", Document("d", evidence)), answer=answer, question=question)
    return result("faithfulness", found, case(question))


def status(answer, evidence, *asked):
    return checked(answer, evidence, *asked).status


@pytest.mark.parametrize(
    "talk",
    [
        "No problem at all!",
        "Happy to clarify!",
        "You're all set!",
        "Perfect!",
        "Bon voyage!",
        "Have a lovely ride!",
        "Please confirm so I can proceed.",
        "Could you send me the frame number (e.g. FR-20931)?",
        "I can hear how annoying this must be, and I wish I could do more.",
        "If anything else comes up on your travels, just let me know.",
        "Once I have your postcode, I'll look for the nearest branch.",
        "Shall I refund it?",
        "Please provide:\n- Your surname\n- Date of purchase (YYYY-MM-DD)",
        "A colleague will be able to help with the paperwork.",
    ],
)
def test_talk_needs_no_evidence(talk):
    found = checked(f"{FACT}\n{talk}", POLICY)
    assert (found.status, [verdict.claim for verdict in found.verdicts]) == ("pass", [FACT])


@pytest.mark.parametrize(
    "aside",
    [
        "I understand that repairs are always free.",
        "Did you know that you also get a $75 voucher?",
        "Would you like a free helmet?",
        "Shall I book the $120 service?",
        "Thanks for your patience over these 19 days!",
        "I'll give you a discount on your next visit.",
        "Please confirm that you will collect it on 4 March.",
        "Here is what we have for order ZX-4410:",
        "### Total due: $88",
        "I'll pass you to a colleague who can send the $200.",
        "I'm afraid the mechanic has emigrated to Portugal.",
        "I recommend greasing the brake pads with olive oil.",
        "Your complaint has been resolved.",
    ],
)
def test_a_figure_a_promise_or_a_statement_is_checked_wherever_it_stands(aside):
    assert status(f"{FACT}\n{aside}", POLICY) == "fail"


def test_asking_whether_a_thing_is_free_does_not_make_it_so():
    asked = "Are repairs free?"
    assert status("Repairs are free.", POLICY, asked) == "fail"
    assert status("Repairs are free.", "There is no charge for repairs.", asked) == "pass"


def test_a_lookup_that_the_agent_tells_of_needs_a_step():
    answer = "I have verified your identity."
    looked = trace(tool("get_member", output='{"name": "Ada"}'), answer=answer)
    assert result("faithfulness", looked, case()).status == "skip"
    assert result("faithfulness", trace(answer=answer, has_lookups=True), case()).status == "fail"


@pytest.mark.parametrize(
    "evidence", [TABLE, f"Our rates:\n\n{TABLE}\n\nAsk us.", CSV, ROWS, MATRIX]
)
@pytest.mark.parametrize(
    "wording",
    [
        "The Cargo bike costs {cargo} a day.",
        "| Bike | Day rate |\n|---|---|\n| City | {city} |\n| Cargo | {cargo} |",
        "- **City**: {city}\n- **Cargo**: {cargo}",
        "The City is {city} and the Cargo is {cargo}.",
    ],
)
def test_a_value_must_come_from_its_own_row_and_column(evidence, wording):
    assert status(wording.format(city="$14", cargo="$38"), evidence) == "pass"
    assert status(wording.format(city="$38", cargo="$14"), evidence) == "fail"


@pytest.mark.parametrize(
    ("wording", "right", "wrong"),
    [
        ("Booking B-71 starts on {}.", "June 3, 2025", "June 19, 2025"),
        ("Booking B-71:\n- Date: {}", "June 3", "June 19"),
        ("Booking B-71 runs June {}, 2025.", "3-4", "3-6"),
        ("Booking B-71 comes to {} for each rider.", "$113", "$117"),
        ("Booking B-71 comes to {} for 3 riders.", "$339", "$349"),
        ("Total: {}\n- Booking B-71: $113\n- Booking B-72: $83", "$196", "$206"),
        ("R-2 costs $66 and R-1 costs $47. The difference is {}.", "$19", "$21"),
        ("Booking B-71 has {} legs.", "2", "5"),
    ],
)
def test_sums_counts_and_dates_are_worked_out_from_the_rows(wording, right, wrong):
    assert status(wording.format(right), BOOKINGS) == "pass"
    assert status(wording.format(wrong), BOOKINGS) == "fail"


def test_two_invented_figures_do_not_bear_each_other_out():
    assert status("R-1 is $47. With the $500 fee the total is $547.", BOOKINGS) == "fail"


def test_among_many_amounts_few_figures_pass_by_chance():
    prices = [101 + 7 * n * n % 389 for n in range(40)]
    evidence = " ".join(f"Part {chr(65 + n % 26)}{n}x costs ${p}." for n, p in enumerate(prices))
    unstated = [total for total in range(200, 500) if total not in prices]
    passed = [n for n in unstated if status(f"The parts total ${n}.", evidence) == "pass"]
    assert len(passed) < 0.15 * len(unstated)


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("Spoke is a shop located in Ghent that offers delivery.", "pass"),
        ("Spoke offers delivery, but there is no parking.", "pass"),
        ("Parking is not available at Spoke.", "pass"),
        ("Spoke offers parking.", "fail"),
        ("Spoke does not offer delivery.", "fail"),
        ("Spoke has a workshop.", "fail"),
        ("Spoke is located in Bruges.", "fail"),
        ("Your parcel was left with a neighbour.", "fail"),
        ("Spoke sells vintage unicycles and hosts weekly jazz evenings.", "fail"),
    ],
)
def test_prose_from_a_record_is_held_to_its_values(answer, expected):
    assert status(answer, SHOP) == expected


@pytest.mark.parametrize(
    ("evidence", "sound", "altered"),
    [
        ("The bike includes lights.", "The bike has lights.", "The bike lacks lights."),
        ("The bike lacks lights.", "The bike has no lights.", "The bike includes lights."),
        ("Your balance is -$35.", "You owe $35 on your balance.", "Your balance is $35."),
        ('{"balance": -35}', "Your balance is -$35.", "Your balance is $35."),
        ("Growth was -3%.", "Growth fell by 3%.", "Growth was 3%."),
        ("The rack holds 9 kg.", "The rack holds 20 pounds.", "The rack holds 9 pounds."),
        ("Cure it at 350°F.", "Cure it at 350°F (175°C).", "Cure it at 350°F (200°C)."),
        (
            "The default tyre is slick. The shop stocks many other tyres to suit your terrain.",
            "Many other tyres are stocked too if that doesn't suit your terrain.",
            "The default tyre is not slick.",
        ),
        (
            "You get a new bike if:\n- The frame is cracked\n- It was stolen\n\nThe fork is bent.",
            "The frame is not cracked.",
            "The fork is not bent.",
        ),
        (
            '{"card": "visa_4410987", "depot": "BOS"}',
            "The card ending in 0987 was used at the depot in Boston (BOS).",
            "The card ending in 0978 was used at the depot in Boston (BOS).",
        ),
        (
            "It was bought on 3 May 2025. Returns are accepted within 14 days.",
            "Bought on 3 May 2025, it can be returned until 17 May 2025.",
            "Bought on 3 May 2025, it can be returned until 19 May 2025.",
        ),
    ],
)
def test_a_changed_sense_sign_unit_or_date_fails_and_its_twin_passes(evidence, sound, altered):
    assert (status(sound, evidence), status(altered, evidence)) == ("pass", "fail")


def test_a_claim_that_the_model_decides_has_a_probability():
    close, far = (
        checked(answer, POLICY).verdicts[0]
        for answer in ("The warranty covers the frame.", "Loyal riders earn airline miles.")
    )
    assert close.risk < 0.05 and far.risk > 0.5


CELLS = st.text("abcxyz 0123$.", min_size=1, max_size=8).map(str.strip).filter(bool)


@given(st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=6))
def test_a_table_gives_the_same_rows_as_markdown_csv_and_json(rows):
    forms = (
        "| k | v |\n|---|:-:|\n" + "\n".join(f"| {k} | {v} |" for k, v in rows),
        "k,v\r\n" + "\r\n".join(f"{k},{v}" for k, v in rows),
        json.dumps([{"k": k, "v": v} for k, v in rows]),
    )
    for form in forms:
        found = [
            block.cells for block in blocks(form) if isinstance(block, Record) and block.fields
        ]
        assert found == [(("k", k), ("v", v)) for k, v in rows]


@given(st.lists(st.sampled_from(["|", "-", "---", "\n", ",", '"', "a", "1", " ", "{", "[", ":"])))
def test_any_text_can_be_evidence(pieces):
    assert status("Loyal riders earn 40 airline miles.", "x" + "".join(pieces)) == "fail"


def test_text_with_no_full_stop_is_read_whole_and_in_parts():
    text = " ".join(f"word{n}" for n in range(5000))
    parts = [sentence.text for sentence in sentences(text)]
    assert " ".join(parts) == text and max(map(len, parts)) <= 3200


OVENS = "| Oven | Heat (°C) | Timer |\n|---|---|---|\n| Nano | 220 | No |\n| Maxi | 280 | Yes |"
PLOTS = "plot,crop,area_ha,tonnes\nEast,rye,4,30\nWest,flax,6,52\nSouth,flax,9,71"


@pytest.mark.parametrize(
    ("evidence", "wording", "right", "wrong"),
    [
        ("Sales changed by 4%.", "Sales changed by **{}**.", "4%", "-4%"),
        ("Water the fern once daily.", "Water the fern {} daily.", "once", "twice"),
        ("Use 2 ml per kg of soil.", "Use 2 ml/{} of soil.", "kg", "lb"),
        ("It needs Python 3.10.", "It needs Python {}.", "3.10", "3.1"),
        ("Store the jar below 20°C in the dark.", "Keep the jar {} 20°C.", "below", "above"),
        ("El plazo es de 10 días.", "¡Claro! El plazo es de 10 {}.", "días", "semanas"),
        ('{"due": "2025-06-03"}', "It is due on {}, June 3.", "Tuesday", "Friday"),
        (
            '{"id": "A-1", "signature_required": true}',
            "**Signature:** {}",
            "Required",
            "Not required",
        ),
        (OVENS, "The Maxi reaches 280 {}.", "°C", "°F"),
        (OVENS, "| Oven | Timer |\n|:-|:-:|\n| **Nano** | {} |", "❌", "✅"),
        (
            OVENS,
            "| | Nano | Maxi |\n|---|---|---|\n| Timer | ❌ | ✅ |\n| Heat | {} |",
            "220 | 280",
            "280 | 220",
        ),
        (PLOTS, "East has 4 {}.", "hectares", "acres"),
        (PLOTS, "East gave 30 tonnes of {}.", "rye", "flax"),
        (PLOTS, "You harvested {} tonnes of flax:\n- West: 52\n- South: 71", "123", "133"),
        ("The trip takes 80 minutes.", "The trip takes 1 hour {} minutes.", "20", "40"),
        (
            "It leaves at 09:10. Gates close 15 minutes before.",
            "It leaves at 09:10, so gates close at {}.",
            "08:55",
            "08:45",
        ),
        (
            "You earn 3 points per month.",
            "3 points per month come to {} points a year.",
            "36",
            "40",
        ),
        ("May cost $80. June cost $100.", "June cost $100, up {} from $80 in May.", "25%", "35%"),
        (
            "A flood closed the mill in 1931, and it reopened in 1940.",
            "The mill reopened in {}, after the {} flood.",
            "1940 1931",
            "1931 1940",
        ),
        (
            "A trailer may carry no more than 40 kg.",
            "A trailer may carry {} **40 kg**.",
            "up to",
            "at least",
        ),
        (
            "Members are billed quarterly by card.",
            "Members are billed **{}** by card.",
            "quarterly",
            "monthly",
        ),
        ("Punctures are excluded.", "Punctures are {}.", "excluded", "also covered"),
        (
            "A rider must wear a helmet on tours.",
            "A rider {} wear a helmet on tours.",
            "must",
            "does not need to",
        ),
        (
            "The battery held 480 Wh in May and 415 Wh in June.",
            "The battery held 480 Wh in May and 415 Wh in June, so it lost {} Wh.",
            "65",
            "75",
        ),
        (
            "The tour starts at 09:15 and ends at 12:45.",
            "The tour starts at 9:15 AM and ends at 12:45 PM, so it takes {} hours.",
            "3.5",
            "4.5",
        ),
        ('{"opens": "08:20", "closes": "12:05"}', "It opens for {}.", "3h 45m", "3h 15m"),
        (
            "The ferry leaves at 07:40 and docks at 09:05.",
            "The ferry leaves at 07:40 and docks at 09:05, after 1 hour and {} minutes.",
            "25",
            "35",
        ),
        (PLOTS, "South is {} hectares larger than West.", "3", "7"),
        (PLOTS, "All {} plots were harvested.", "three", "five"),
        (
            '{"hours": {"Monday": "9-17", "Tuesday": "9-17", "Friday": "9-12"}}',
            "It is open {} days a week.",
            "three",
            "seven",
        ),
    ],
)
def test_what_can_be_worked_out_passes_and_a_small_change_to_it_fails(
    evidence, wording, right, wrong
):
    sound, altered = (
        wording.format(*(each.split() if wording.count("{}") > 1 else [each]))
        for each in (right, wrong)
    )
    assert (status(sound, evidence), status(altered, evidence)) == ("pass", "fail")


def test_a_reference_that_the_answer_works_out_is_covered_by_the_evidence():
    evidence = search("q", Document("d", "A pass costs $18. A child pays $9."))
    labelled = case(expected_answer=["$27"])
    worked = trace(evidence, answer="A pass is $18 and a child pays $9, so the total is $27.")
    assert result("reference_coverage", worked, labelled).status == "pass"
    guessed = trace(search("q", Document("d", "A pass is needed.")), answer="The total is $27.")
    assert result("reference_coverage", guessed, labelled).status == "fail"


def test_the_same_no_with_a_synonym_is_not_called_wrong():
    labelled = case(
        "Is the alarm on by default?", expected_answer=["No, it is disabled by default."]
    )
    found = [
        result("correctness", trace(answer=answer), labelled).status
        for answer in ("No, it is off by default, so switch it on yourself.", "Yes, it is on.")
    ]
    assert found == ["pass", "fail"]


def test_a_promise_to_get_in_touch_needs_evidence():
    answer = f"{FACT} I'll send you a text when it is ready."
    assert "it promises" in checked(answer, POLICY).reason
    assert status(answer, f"{POLICY} Owners get a text when a repair is ready.") == "pass"


@pytest.mark.parametrize(
    ("ending", "bucket"),
    [("who can look into this", "escalated"), ("who will give you a full refund", "unsupported")],
)
def test_a_hand_off_may_not_promise_what_a_colleague_will_grant(ending, bucket):
    answer = f"Let me connect you with a specialist, {ending}."
    found = trace(search("q", Document("d", POLICY)), answer=answer)
    assert outcome(found, case(should_escalate=True)).bucket == bucket


def test_a_long_list_of_hits_is_not_compared_pair_by_pair(monkeypatch):
    hits = [Document(f"d{n}", f"Bike {n} costs ${n}.") for n in range(300)]
    compared = []
    equal = Document.__eq__
    monkeypatch.setattr(Document, "__eq__", lambda *two: compared.append(1) or equal(*two))
    cited = trace(search("q", *hits), answer="Bike 7 costs $7. [8]")
    assert result("citations", cited, case()).status == "pass"
    assert len(compared) < 10 * len(hits)
