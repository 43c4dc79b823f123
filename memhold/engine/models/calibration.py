"""Puts another model's cosines on the default model's scale, for which the ranking and `match` were fitted.

One model gives an answer 0.6 and an unrelated text 0.0, and another gives them 0.85 and 0.75. So a model embeds a few
fixed questions and answers when it loads, and a line maps its two averages to the default model's.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from memhold.engine.models.runner import Floats

PAIRS = (
    ("when does the bakery open on Sundays", "On Sundays the bakery opens at nine and closes once the bread is sold."),
    ("how do I undo my last git commit", "Run git reset --soft HEAD~1 to take back a commit and keep its changes."),
    ("why was the flight delayed", "Fog at the airport held the plane on the ground for three hours."),
    ("who approves travel expenses", "Claims for trips go to the head of finance, who signs them off each Friday."),
    ("what did Marta name her puppy", "Marta: We finally got the dog! He is ten weeks old and we call him Biscuit."),
    ("python sort dict by value", "def by_value(d):\n    return dict(sorted(d.items(), key=lambda item: item[1]))"),
    ("how long are application logs kept", "Logs are deleted after thirty days, except those of the payment service."),
    (
        "what should I do for a sprained ankle",
        "Rest the foot, cool the joint with ice and keep it raised for a day.",
    ),
    ("why did we stop using Redis for queues", "Jobs were lost whenever Redis restarted, so they now wait in a table."),
    ("which instrument does Tom play", "Tom: I have practised the cello every evening since I joined the orchestra."),
    ("app crashes when uploading a large photo", "Out of memory in the image resizer for files above 40 megapixels."),
    ("can a tenant end the lease early", "Either party may terminate the rental contract with three months' notice."),
    ("how much water does rice need", "Use two cups of water for each cup of rice, and simmer it with the lid on."),
    ("who won the chess tournament", "Ivanova took first place with seven points after a draw in the final round."),
    ("how to renew the TLS certificate", "Certbot renews it every sixty days. Reload the web server afterwards."),
    ("what causes the tides", "The moon's gravity pulls on the oceans, so the sea rises and falls twice a day."),
    ("does the customer want calls or email", "Mr Okafor dislikes being phoned, and asked us to write to him instead."),
    ("where is the spare key to the office", "Reception keeps a second key in the top drawer, behind the stamps."),
    ("how often should the bike chain be oiled", "Clean and lubricate the chain every 300 km, or after a wet ride."),
    ("what is the target for next quarter's sales", "The board expects revenue of two million between April and June."),
)
# The first eight answers in other scripts. A model that knows them puts each beside its English one.
TRANSLATIONS = (
    "По воскресеньям пекарня открывается в девять и закрывается, когда хлеб распродан.",
    "Чтобы отменить последний коммит и сохранить изменения, выполните мягкий сброс.",
    "机场的大雾使飞机在地面上停留了三个小时。",
    "差旅报销单交给财务主管，他每周五签字批准。",
    "ついに犬を飼いました。生後十週間で、ビスケットと呼んでいます。",
    "辞書を値で並べ替える関数です。",
    "تُحذف السجلات بعد ثلاثين يومًا، باستثناء سجلات خدمة الدفع.",
    "أرح القدم، وبرّد المفصل بالثلج، وأبقها مرفوعة لمدة يوم.",
)


class Averages(NamedTuple):
    """Of a question with its own answer, and with the other answers."""

    related: float
    unrelated: float


# The default model's. A test keeps them true.
DEFAULT_TEXTS = Averages(0.560, 0.033)
DEFAULT_WORDS = Averages(0.545, 0.109)
_MOST_GAIN = 4.0


@dataclass(frozen=True, slots=True)
class Scale:
    gain: float = 1.0
    offset: float = 0.0

    @classmethod
    def between(cls, own: Averages, default: Averages) -> "Scale":
        spread = default.related - default.unrelated
        gain = spread / max(own.related - own.unrelated, spread / _MOST_GAIN)
        return cls(gain, default.unrelated - gain * own.unrelated)

    def __call__(self, cosines: Floats) -> Floats:
        return cosines if self == UNCHANGED else np.minimum(cosines * np.float32(self.gain) + self.offset, 1)


UNCHANGED = Scale()


def text_averages(questions: Sequence[Floats], answers: Sequence[Floats]) -> Averages:
    return _averages(np.array(questions) @ np.array(answers).T)


def word_averages(questions: Sequence[Floats], answers: Sequence[Floats]) -> Averages:
    """Each has a row for each word. A question's word counts by the answer's nearest word."""
    return _averages(np.array([[(asked @ said.T).max(axis=1).mean() for said in answers] for asked in questions]))


def knows_other_scripts(translations: Sequence[Floats], answers: Sequence[Floats]) -> bool:
    nearest = (np.array(translations) @ np.array(answers).T).argmax(axis=1)
    return bool(np.mean(nearest == np.arange(len(nearest))) >= 0.75)


def _averages(cosines: Floats) -> Averages:
    own = np.eye(len(cosines), dtype=np.bool_)
    return Averages(float(cosines[own].mean()), float(cosines[~own].mean()))
