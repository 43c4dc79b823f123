"""The English phrases that `extraction` looks for. Each is matched against one sentence in lower case."""

import re


class Cue:
    """Compiled on first use: most turns need few of these, and a hook is timed."""

    def __init__(self, *alternatives: str) -> None:
        self._pattern = "|".join(alternatives)

    def __call__(self, text: str) -> re.Match[str] | None:
        return re.search(self._pattern, text)


# Reasons to drop a sentence.

doubt = Cue(
    r"\?|^(?:if|suppose|imagine|assuming|unless|should|could|would|can|what|why|how|do (?:we|you)|did|have we|is)\b",
    r"\b(?:maybe|perhaps|probably|possibly|likely|might|could|seems?|not sure|wonder|suspect|i guess|whether|if we)\b",
    r"(?:n't|not) (?:yet |really )?(?:decided|agreed|settled)|just kidding|hypothetically",
    r"\bi (?:think|believe|forget|forgot) (?:why )?we\b|\b(?:before|once|until|when|why|what) we(?:'ve| have)? "
    r"(?:decide|agree|cho|settle|pick)|\b(?:lol|haha\w*|lmao|jk)\b",
)
hearsay = Cue(r"\b(?:says|said|wrote|claims|thinks|suggested|according to|you mentioned|as (?:we|you|noted))\b")
passing = Cue(
    r"\b(?:for now|right now|for the moment|this time|today|tonight|tomorrow|temporar\w+|this once|just this|yet)\b",
    r"\b(?:for|in) this (?!repo|project|codebase|service|team|app|package|monorepo)\w+",
    r"\b(?:years? ago|back then|originally|used to|meet|meeting at|lunch|it should (?:work|be))\b",
    r"\b(?:last (?:job|company|year)|(?:old|previous) (?:job|company|team)|but then|at first|initially)\b",
    r"\b(?:for a (?:sec\w*|moment|minute)|(?:the|our) (?:demo|screenshot)|for debugging|a break)\b",
    r"\bto (?:talk|discuss|revisit|postpone|wait|sync)\b",
)
retraction = Cue(r"\b(?:scratch that|never ?mind|no,? wait|wait,? no|forget (?:that|it)|on second thoughts?|kidding)\b")
pointing = Cue(
    r"^\W*(?:to )?(?:(?:use|do|keep|go with|on|with) )?(?:that|this|it|those|these|them|yours?|option|plan|approach"
    r"|the (?:first|second|third|last|other|latter|former|same|rest)|something|whatever|what)\b"
)
# The work at hand, and how a screen looks: enough to outweigh a weak cue, but not "we decided".
at_hand = Cue(
    r"\b(?:still|now|again|first(?! \w)|next|try|step|reproduce|here|this (?!repo|project|codebase|team|service)\w+)\b",
    r"\d(?:px|rem)\b|\b(?:buttons?|icons?|colou?rs?|margins?|padding|headings?|fonts?|corners|left|spinner|wording)\b",
    r"\b(?:move on|as is|todo|(?:variable|function|method|helper) name|are failing|is failing|prefer not to)\b",
    r"^the (?:\w+ )?(?:bug|error|problem|issue|failure|crash|value|result|output|failing \w+) (?:is|was)\b",
)
# What follows such a line is material to work on, not the author's own rule.
material = Cue(r"\b(?:write|draft|add|put|translate|summari[sz]e|review|proofread|rewrite|paste|reads?|says?)\b.*:$")

# What people say.

filler = Cue(r"^(?:(?:ok|okay|so|and|also|oh|right|alright|yes|yeah|great|thanks|btw|fyi|please|well)\b[ ,.:!-]*)+")
settled = Cue(
    r"\b(?:we|the team)(?:'ve| have| has)?(?: all| just| finally)? "
    r"(?:decided|agreed|chose|chosen|opted|picked|went with|standardi[sz]ed on)\b",
    r"\bsettled on\b|(?:^|: |final |team )decision(?: made)? ?:|\b(?:the|our) decision is\b|^decided(?::| to\b| on\b)",
    r"\bwe(?:'?re| are| will be|'ll be) (?:going with|sticking with|standardi[sz]ing on|adopting)\b",
    r"\b(?:let'?s|we'll|we will) (?:just )?(?:standardi[sz]e on|adopt)\b",
)
chosen = Cue(
    r"\b(?:let'?s|we'll|we will|we're going to) (?:just )?(?:use|go with|stick with|switch|move|migrate|store|keep)\b",
    r"\bwe(?:'re| are) (?:switching|moving|migrating|replacing|deprecating|dropping(?=.* support))\b",
    r"^(?:going|go) with\b|\bi(?:'ve| have)? decided (?:on|to|that)\b",
)
reasoned = Cue(r"\b(?:because|since|instead of|rather than|so that)\b")
everywhere = Cue(r"\b(?:for (?:all|every)|everywhere|across|by default)\b")
purpose = Cue(r"\b(?:for|as|over|support)\b|\bfrom .+ to\b")
# Things that one chooses to do. "We never receive the webhook" is a bug report.
# The verbs of the second group also describe a feature when "the" follows: "always keep the camera level".
_CONDUCT = (
    r"(?:(?:use|run|write|commit|push|force|merge|rebase|squash|deploy|release|ship|ask|prefer|mock|test|edit|modify"
    r"|touch|pin|import|hard-?code|bump|install|qualify|document|review|follow|avoid|branch|back up|tell me)\b"
    r"|(?:add|check|change|delete|remove|drop|store|log|put|keep|name|call|include|validate|wrap|create|update|format"
    r"|sign|tag|expose|quote|escape|answer|reply|respond|leave|set|pass|prefix|skip|disable)\b(?! the\b))"
    r"(?! (?:into|out of)\b)"
)
team_rule = Cue(
    rf"\bwe (?:always|never|only ever) {_CONDUCT}",
    r"\b(?:our|the team's|team|house) (?:convention|rule|policy|standard)(?: here)?(?: is\b|:)",
)
standing = Cue(
    r"\b(?:from now on|going forward|from here on|in (?:the )?future,(?! i'm))",
    r"^for future reference[:,]|^(?:remember|keep in mind)(?: that\b|[:,])"
    r"(?= ?i (?:prefer|like|want)|(?! ?(?:you|i)\b)"
    r".*\b(?:we|our|always|must|needs?|ha(?:s|ve) to|only|never(?! too)|all|every|repo|prod\w*)\b)",
)
habit = Cue(
    r"^(?:(?:in|for|when|before|after) [^,]{3,60}, |in this \w+ )?(?:please |you (?:should|must) )?"
    rf"(?:always|never|don'?t ever|do not ever) {_CONDUCT}",
    r"\bi (?:always |generally |usually |strongly |really )?prefer\b(?! the\b(?!.* over ))|\bmy preference is\b",
    r"\bi(?:'d| would) (?:rather|prefer(?: that| if)?) you\b(?! \w+ (?:the|a)\b)|\bi (?:always|never) want\b",
    r"\bi (?:don'?t like|hate) (?:it )?when you\b|^stop (?!run)\w+ing\b(?=.*\b(?:every\w*|all|each|keep)\b)",
    r"^in this (?:repo|repository|project|codebase),? (?:we |please )?(?:use|prefer|don't|do not|avoid)\b",
    rf"^(?:no|don'?t|{_CONDUCT}) (?=.*(?: ever|, always)[.!]*$)",
)
# How the product should behave, as opposed to how work is done.
feature = Cue(r"\b(?:users|user's|customers?|visitors?|players?|rows|otherwise|confirmation|if they)\b")
objection = Cue(
    r"^(?:(?:no+|nope|wrong|incorrect|correction|that'?s (?:wrong|incorrect|not right|outdated)|not quite)\b[ ,.:!-]*)+"
    r"(?<=[,.:!-] )|^(?:no |actually\b[ ,]*)(?=we |the |use |don't |never |our )|^(?:no )?that'?s wrong\W*"
)
lasting = Cue(
    r"\bwe (?:don't |do not |no longer |only )?(?:use|run|deploy|keep|store|support)\b",
    r"\bmust(?: not|n't)? (?!have)\w+",
    rf"\b(?:in|for) (?:this|our) (?:repo|repository|project|codebase|team|monorepo)\b|^(?:never|always) {_CONDUCT}",
    r"\b(?:is|are|lives?|runs?|uses|listens|expects|takes|requires)\b.{2,80}(?:, not |\bnot (?:in|on|at) |deprecated)",
)
every_project = Cue(r"\b(?:every|all|any)(?: of)?(?: my| our)? (?:projects?|repos?|repositor(?:y|ies)|codebases?)\b")
prohibition = Cue(r"\b(?:don't|do not|never|must not|mustn't|avoid|stop)\b")
acceptance = Cue(
    r"^(?:(?:yes|yep|yeah|ok|okay|agreed|sounds good|makes sense|great|perfect|good|sure)\b[ ,.!-]*)*"
    r"(?:(?:let'?s|please) )?(?:do (?:that|it)|go with (?:that|it|your \w+)|go ahead|agreed|sounds good)[ .!]*$"
)

# What models say.

recommendation = Cue(r"^(?:i(?:'d| would)? (?:recommend|suggest)|my recommendation is(?: to)?|i'd go with) ")
errand = Cue(
    r"^(?:we |you |to |that we )?(?:first|start|run|check|look|read|try|commit|restart|re-?run|test|wait"
    r"|merg|remov|delet|renam|revert|clean|fix)"
)
model_choice = Cue(
    r"^(?:i|we)(?:'ve| have)? (?:chose|chosen|went with|opted for|settled on|decided (?:on|to use))\b"
    r"(?=.*\b(?:over|instead of|rather than)\b)(?! an? |.*\bto match the\b)"
)
model_decision = Cue(r"^(?:decision ?:|we(?:'ve| have)? (?:decided|agreed|settled on)\b)")
cause = Cue(
    r"\broot cause(?: was| is|:| of)|^(?:cause|problem):|\b(?:was|were|is) caused by\b|^found (?:it|the \w+)[:,] \w",
    r"\bthe (?:\w+ )?(?:bug|issue|problem|error|failure|culprit|crash|cause) (?:was|turned out|is that)\b",
    r"\b(?:fail(?:ed|ing)|crash(?:ed|ing)|broke|hung|happen(?:ed|s)|timed out|timing out) because\b",
    r"^the .{2,40} (?:came|was coming) from\b|^(?:i )?fixed .{8,} by \w+ing\b",
)
remedy = Cue(
    r"\b(?:fixed|fixes it|(?:resolved|solved) it|was resolved)\b|^(?:the )?(?:fix|solution)(?::| was| is)",
    r"\bi(?:'ve| have)? (?:changed|replaced|added|moved|switched|removed|set|updated|pinned|wrapped|made|raised)\b",
    r"(?:^|; )(?:adding|setting|moving|switching|pinning|removing|replacing)\b.*\b(?:brought|made|stopped|cut)\b",
)
unfinished = Cue(r"\b(?:would|let me|i'll|not (?:yet )?fixed|still fail\w*)\b|n't (?:been )?(?:fix|able|confirm)")
unconfirmed = Cue(
    r"\b(?:please|can you|could you) (?:try|check|test|verify|confirm|re\w+)\b|\btry (?:it )?(?:again|now)\b",
    r"\bshould (?:now )?(?:fix|work|resolve|be fixed)|let me know (?:if|whether) (?:it|that|this) (?:works|fix|help)",
)
slip = Cue(
    r"\b(?:typos?|lint\w*|warnings|fixtures?|still had|formatting|unused|missing (?:import|comma|semicolon))\b",
    r"\b(?:my (?:\w+ )?(?:edit|change|mistake)|i (?:just|forgot|missed|introduced)|because i)\b",
    r"\b(?:snapshots?|(?:missing|stray|extra) (?:closing |opening )?(?:brace|bracket|paren\w*|quote)|was that i)\b",
)
