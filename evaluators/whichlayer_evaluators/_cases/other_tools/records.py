"""Other tools' whole records: their variants brought to one form, and their turns made rows."""

import re

from whichlayer_evaluators._cases.other_tools.mapping import Record
from whichlayer_evaluators._cases.other_tools.values import items
from whichlayer_evaluators._cases.tables import is_blank, parse_literal

_LANGSMITH_HEADER = re.compile(r"(input|output|reference(?:_output)?)s?[._](?!outputs$)(.+)", re.I)


def with_follow_ups(case: Record, turns: list[Record]) -> list[Record]:
    """One case, whose later turns keep their own labels."""
    first, *later = turns
    marks = "\n".join(str(each["full_marks"]) for each in (case, first) if "full_marks" in each)
    return [case | first | {"full_marks": marks, "follow_ups": later or None}]


def row_for_each_turn(record: Record, turns: list[Record]) -> list[Record]:
    """Each turn has its own documents, so it is a case with the earlier ones as its history."""
    rows: list[Record] = []
    history: list[Record] = []
    for number, turn in enumerate(turns, 1):
        row = record | turn | {"history": list(history) or None}
        rows.append(row | {"id": f"{row['id']}-{number}"} if row.get("id") and turns[1:] else row)
        replies = [turn["answer"]] if "answer" in turn else items(turn.get("expected_answer"))
        history.append({"role": "user", "content": turn.get("question")})
        history += ({"role": "assistant", "content": text} for text in replies[:1])
    return rows


def azure_result(row: Record) -> Record:
    """A result's row has the data under `inputs.`, and what a target gave under `outputs.`."""
    data = {key.removeprefix("inputs."): value for key, value in row.items()}
    for key in ("response", "context"):
        if f"outputs.{key}" in data:
            data[key] = data.pop(f"outputs.{key}")
    return data


def azure_conversation(row: Record) -> Record:
    """An agent's query and response are the two halves of one log."""
    if not isinstance(response := row.get("response"), list):
        return row
    query = row.get("query")
    asked = query if isinstance(query, list) else [{"role": "user", "content": query}]
    rest = {key: value for key, value in row.items() if key not in ("query", "response")}
    return {"messages": [*asked, *response]} | rest


def bedrock_result(record: Record) -> Record:
    """A job's output repeats the data set's record under `inputRecord`."""
    given = record.get("inputRecord")
    rest = {key: value for key, value in record.items() if key != "inputRecord"}
    return given | rest if isinstance(given, dict) else record


def langsmith_example(row: Record) -> Record:
    """A sheet spells `inputs` and `outputs` as JSON, or has a column for each of their keys."""
    record: Record = {}
    groups: dict[str, Record] = {}
    for header, value in row.items():
        if header in ("inputs", "outputs", "reference_outputs") and isinstance(value, str):
            record[header] = parse_literal(value) or {"text": value}
        elif "inputs" not in row and (found := _LANGSMITH_HEADER.fullmatch(header)):
            group = "reference_outputs" if "ref" in found[1].lower() else f"{found[1].lower()}s"
            is_json = re.match(r'\[?\s*(?:\{\s*)?"', str(value))
            spelled = parse_literal(value) if isinstance(value, str) and is_json else None
            if not is_blank(value):
                groups.setdefault(group, {})[found[2]] = spelled or value
        else:
            record[header] = value
    return record | groups


def with_question_context(row: Record) -> Record:
    """Vedana, whose golden sets have the `gds_` columns, asks a question and its context as one."""
    parts = [row.get("gds_question"), row.get("question_context")]
    if not all(isinstance(part, str) and part.strip() for part in parts):
        return row
    return row | {"gds_question": " ".join(map(str, parts)), "question_context": None}


def llama_index_queries(file: Record) -> list[object] | None:
    """Its retrieval and response data sets are mappings from the ids of the queries."""
    queries = file.get("queries")
    if not isinstance(queries, dict) or not all(isinstance(q, str) for q in queries.values()):
        return None
    columns = {"expected_answer" if key == "responses" else key: file[key] for key in file}
    labels = {
        column: by_id
        for column, by_id in columns.items()
        if isinstance(by_id, dict) and column not in ("queries", "corpus")
    }
    return [
        {"id": id, "question": query} | {column: labels[column].get(id) for column in labels}
        for id, query in queries.items()
    ]
