"""A job that needs reading: yes or no to whether a request states something, by its human labels."""

import random

from webconstrain.evaluation.rows import Row

QUESTIONS = {
    "from_city": "Does the text say which city the trip starts from?",
    "to_city": "Does the text say which city the trip goes to?",
    "departure_date": "Does the text mention a day or a date?",
    "num_passengers": "Does the text say how many people travel?",
    "restaurant_name": "Does the text give the name of a restaurant?",
    "date": "Does the text mention a day or a date?",
    "time": "Does the text mention a time of day?",
    "location": "Does the text mention a city?",
    "category": "Does the text mention a kind of food?",
}
# The fields that are asked about in each job. A bus's `category` is no food.
FIELDS = {
    "buses": ["from_city", "to_city", "departure_date", "num_passengers"],
    "restaurants": ["restaurant_name", "date", "time", "location", "category"],
}


def question_rows(rows_by_job: dict[str, list[Row]]) -> list[Row]:
    """One question for each text that has both a yes and a no, so that the text alone tells nothing."""
    chance = random.Random(0)
    texts = []
    for job, rows in rows_by_job.items():
        for row in rows:
            stated = [field for field in FIELDS[job] if row.expected.get(field)]
            unstated = [field for field in FIELDS[job] if field not in stated]
            if stated and unstated:
                texts.append((row.text, {"yes": chance.choice(stated), "no": chance.choice(unstated)}))
    answers = [("yes", "no")[index % 2] for index in range(len(texts))]
    chance.shuffle(answers)
    chance.shuffle(texts)
    return [
        Row(line, {"input": f'Text: "{text}"\n\nQuestion: {QUESTIONS[fields[answer]]}'}, answer)
        for line, ((text, fields), answer) in enumerate(zip(texts, answers, strict=True), 1)
    ]
