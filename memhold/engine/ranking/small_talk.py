"""Words that steer a conversation and say nothing of its subject, and the words that open a task. English only."""

import re

from memhold.engine import analyzer

_WORDS = """
    ah ahh aha alright awesome btw bye cheers cool eh fine good great ha haha hello hey hi hm hmm huh kk lgtm lol nah
    nice nope oh ok okay oops perfect please pls sorry sure thank thanks thx ugh uh um well whoops wow yay yeah yep yes
    yup
    actually almost already always anyway basically definitely either else enough even ever exactly first instead last
    later least maybe never next often perhaps pretty probably quick quickly quite rather really right second simply
    somehow soon still third though today together tomorrow usually yet
    anything anyone bit everything kind lot nothing one two three four five part rest something sort stuff thing way
    bad best better big correct different easy fair full little long new old possible ready short small true valid
    weird whole wrong
    add address agree ahead answer apply ask back begin believe call carry check come confirm consider continue create
    describe discuss done double elaborate explain feel figure find finish fix follow forget get give go going got
    guess handle happen help hold hope implement keep know leave let lets like look made make mean mind miss move need
    pick prefer proceed put read redo remain repeat reply respond retry revert run said say see seem show skip sound
    start stop suggest summarise summarize tackle take tell think thought try undo understand update use wait want
    wonder work write
    approach change comment detail difference example feedback idea issue item option plan point problem question
    recommendation step suggestion summary task time
    branch code commit diff draft file merge open pr push review
    id ill im ive thats theres whats youre youve
"""

SMALL_TALK = frozenset(analyzer.terms(_WORDS)) | analyzer.STOP_WORDS

_ORDER = re.compile(
    r"\W*(?:(?:ok(?:ay)?|now|and|also|then|please|(?:can|could) (?:you|we)|let'?s|we (?:need|have) to"
    r"|i(?:'d like| want| need)(?: you| us)? to)\W+){0,4}"
    r"(?:add|build|create|implement|write|make|set up|introduce|install|upgrade|update|migrate|move|rename|replace"
    r"|remove|delete|drop|refactor|rewrite|change|convert|store|expose|send|support|handle|deploy|configure|enable"
    r"|fix)\b",
    re.IGNORECASE,
)


def is_order(text: str) -> bool:
    return _ORDER.match(text) is not None
