"""The closed word classes: words that give a sentence its shape and say nothing of its topic."""

from enum import Enum, auto


class Part(Enum):
    WORD = auto()
    VALUE = auto()
    DETERMINER = auto()
    PREPOSITION = auto()
    AUXILIARY = auto()
    PRONOUN = auto()
    NEGATION = auto()
    CONDITION = auto()  # opens a phrase that limits the claim: "when", "during"
    JOINT = auto()  # opens another clause: "because", "but"
    AND = auto()
    COMMA = auto()
    COLON = auto()
    INSTEAD = auto()  # what follows was turned down: "instead of"
    CHANGE = auto()  # "now", "from now on"
    ALSO = auto()
    HEDGE = auto()
    NOISE = auto()


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_CLASSES = {
    Part.DETERMINER: "the a an our my your their its his her this that these those each all any some both such",
    Part.PREPOSITION: """in on at to from with by via through into onto for of as about across within using
        around between inside near""",
    Part.AUXILIARY: """is are am was were be been being has have had do does did will would shall should must can may
        get gets got ist sind est sont""",
    Part.PRONOUN: "we i you it they he she there us me them him everyone everybody people someone somebody everything",
    Part.NEGATION: """not no never nobody none nothing neither nor against
        nicht kein keine keinen nie niemals pas jamais nunca não niet geen inte ikke не нет""",
    Part.CONDITION: "when whenever if unless while during until before after per without outside except where",
    Part.JOINT: "because so but since which although though whereas however therefore then hence",
    Part.AND: "and or & plus",
    Part.COMMA: ", ( )",
    Part.COLON: ": =",
    Part.INSTEAD: "instead_of formerly previously",
    Part.CHANGE: "now nowadays anymore instead currently henceforth actually again officially",
    Part.ALSO: "also too additionally another",
    Part.HEDGE: """maybe perhaps might could possibly probably whether consider considering considered proposal
        proposed propose proposes wonder wondering idea suggest suggested suggests evaluating used_to""",
    Part.NOISE: """always still just very really please usually typically generally normally simply only even yet
        already quite roughly approximately approx exactly up out down back ever here etc e.g i.e
        strongly definitely finally recently entirely completely fully ne""",
}
PARTS = {word: part for part, listed in _CLASSES.items() for word in listed.split()}

PAST_AUXILIARIES = words("was were had did got")
# After these the next word is a verb, whatever it looks like.
MODALS = words("do does did will would shall should must can may")
# Pronouns that stand for the subject of the sentence before.
BACK_REFERENCES = words("it they he she")
POINTING = BACK_REFERENCES | {"this", "that", "those", "these"}
INDEFINITE = words("a an some someone somebody there")

# Headings that say what sort of note follows and nothing of its subject.
EMPTY_LABELS = words(
    """decision decided note notes fyi nb reminder important warning caution rule policy convention fact preference
    observation antipattern anti-pattern lesson tip psa heads summary status handoff context gotcha learning"""
)
CHANGE_LABELS = words("update updated correction corrected change changed edit revised new")

# Several words that act as one, and contractions that act as several.
PHRASES = {
    tuple(phrase.split()): tuple(meaning.split())
    for phrase, meaning in {
        "no longer": "not now",
        "any more": "now",
        "any longer": "now",
        "these days": "now",
        "from now on": "now",
        "going forward": "now",
        "as of today": "now",
        "after all": "now",
        "no one": "nobody",
        "not only": "also",
        "as well": "also",
        "instead of": "instead_of",
        "rather than": "instead_of",
        "in place of": "instead_of",
        "as opposed to": "instead_of",
        "away from": "from",
        "in favour of": "so we use",
        "in favor of": "so we use",
        "by hand": "manually",
        "in person": "in-person",
        "in progress": "incomplete",
        "on hold": "inactive",
        "works without": "does not require",
        "work without": "do not require",
        "is fixed": "is closed",
        "business days": "days",
        "working days": "days",
        "calendar days": "days",
        "planned for": "scheduled for",
        "we used to": "used_to",
        "i used to": "used_to",
        "due to": "by",
        "belongs to": "is owned by",
        "belong to": "are owned by",
        "going to": "will",
        "have to": "must",
        "has to": "must",
        "able to": "can",
        "unable to": "can not",
        "at least": "minimum",
        "no less than": "minimum",
        "no fewer than": "minimum",
        "at most": "maximum",
        "no more than": "maximum",
        "up to": "maximum",
        "more than": "above",
        "less than": "below",
        "fewer than": "below",
        "turned on": "enabled",
        "turn on": "enable",
        "switched on": "enabled",
        "turned off": "disabled",
        "turn off": "disable",
        "switched off": "disabled",
        "is on by": "is enabled by",
        "is off": "is disabled",
        "are off": "are disabled",
        "shut down": "retired",
        "phased out": "retired",
        "called off": "cancelled",
        "got rid of": "dropped",
        "gave up on": "dropped",
        "moved off": "dropped",
        "ruled out": "dropped",
        "stepped down": "resigned",
        "steps down": "resigned",
        "decided to": "will",
        "agreed to": "will",
        "chose to": "will",
        "decided not to": "will not",
        "agreed not to": "will not",
        "decided that": "so",
        "agreed that": "so",
        "confirmed that": "so",
        "turns out": "so",
        "remember that": "so",
        "note that": "so",
        "remember to": "must",
        "make sure to": "must",
        "pushed back": "moved",
        "brought forward": "moved",
        "rolled back": "reverted",
        "took over": "now owns",
        "taken over": "now owned",
        "takes over": "now owns",
        "went with": "chose",
        "go with": "choose",
        "settled on": "chose",
        "standardised on": "chose",
        "standardized on": "chose",
        "takes place": "happens",
        "take place": "happen",
        "responsible for": "owning",
        "in charge of": "owning",
        "on call": "on-call",
        "read only": "read-only",
        "pull request": "pr",
        "pull requests": "prs",
        "merge request": "pr",
        "merge requests": "prs",
        "time out": "timeout",
        "times out": "timeouts",
        "time zone": "timezone",
        "local time": "local-time",
        "half an hour": "30 minutes",
        "every other": "every 2",
        "once a": "every",
        "once an": "every",
        "once per": "every",
        "github actions": "github-actions",
        "github pages": "github-pages",
        "gitlab ci": "gitlab-ci",
        "google cloud": "gcp",
        "google docs": "google-docs",
        "google drive": "google-docs",
        "react native": "react-native",
        "sql server": "mssql",
        "vs code": "vscode",
        "new relic": "newrelic",
        "cannot": "can not",
        "can't": "can not",
        "won't": "will not",
        "shan't": "shall not",
        "dont": "do not",
        "doesnt": "does not",
        "it's": "it is",
        "that's": "that is",
        "there's": "there is",
        "we're": "we are",
        "they're": "they are",
        "you're": "you are",
        "i'm": "i am",
        "we've": "we have",
        "i've": "i have",
        "we'll": "we will",
        "i'll": "i will",
        "let's": "we will",
        **{
            f"{verb}n't": f"{verb} not"
            for verb in words("is are was were do does did has have had should would could must need")
        },
    }.items()
}
