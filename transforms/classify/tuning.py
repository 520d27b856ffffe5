"""The classifier's thresholds.

Unless a comment says otherwise, each was chosen on the train splits of benchmarks/classification.py, and on half of its
problems of three school levels.
"""

# Examples.
# A chapter with few samples gets more than their beginnings read, up to about this many examples in all.
EXAMPLES_PER_CHAPTER = 40
# Terms are bundled up to this total weight, so a heavy term shares its example with few others and counts for more.
BUNDLE_WEIGHT = 20
# Limits of time and memory, as a fit holds a number for each pair of examples.
MAX_SAMPLES, MAX_CORRECTED_PER_CHAPTER, MAX_CORRECTED_PER_PAGE = 8000, 200, 5

# Term weights and regression.
IDF_POWER = 0.75
# Added to a feature's share of each class, so that one seen once is not taken for a sure sign of its class.
SMOOTHING = 0.025
PENALTY = 0.3

# Votes.
# Examples stand mostly where they would land as new passages, since that is how far those scatter. The rest keeps a
# chapter's only example, or an unusual one, near its own axis.
HELD_OUT_SHARE = 0.75
# With so few axes everything is somewhat near, so a vote is this power of the similarity.
SHARPNESS = 6
# How much the rest of its document counts beside a passage: a paper keeps to one course, but not to one chapter.
# It counts most against outsiders, or every long university text would have some passage that looks like school.
CHAPTER_CONTEXT, COURSE_CONTEXT, OUTSIDER_CONTEXT = 0.3, 1.0, 4.0
# A section must reach this score, and this many times that of the next.
LEAST_SECTION_SCORE, SECTION_LEAD = 0.05, 1.3

# Membership of a course.
# What chance alone puts on an axis. A passage that resembles nothing must not win by default.
NOISE = 0.05
# Passages are less like the samples than those are like each other, so the bar never rises above these odds.
HIGHEST_BAR = 0.8
# A pack sees only passages of its subject, so it asks much less.
PACK_BAR = 0.2

# Competition between courses.
# A course whose name states no subject has the one that this share of its chapters have.
ONE_SUBJECT = 0.8
COMPETITION_PENALTY = 0.5
# A large course is thinned to this many examples, or it would win by numbers.
MAX_COMPETING = 700
# A course that reaches this share of the best one's score has the passage too.
TIE = 0.98
# The score of the level below is multiplied by this, as a course builds on it.
# By the course's level: senior homework revises much of junior algebra.
BELOW_WEIGHT, BELOW_WEIGHTS = 0.7, {3: 0.5}
# That of a small group of other outsiders by up to this: its few examples stand for a wide field, whose texts use the
# course's words too. The boost is whole in a document of this length; in a short one, a rare word would decide.
MAX_BOOST, SURE_LENGTH = 2.2, 1000
# And a course's by this, if a passage states another level; its neighbours', if the passage states the course's own.
WRONG_LEVEL_WEIGHT = 0.15

# Self-training.
# A course with this many samples and bundles of terms a chapter gains too little for the time that it takes.
ENOUGH_EXAMPLES = 30
# With fewer samples than this, a chapter's headings and terms are the better guide to its first passages.
FEW_SAMPLES = 5
# With samples at hand, fewer passages than this teach more errors than words.
LEAST_POOL = 300
MAX_POOL = 3500
# With no samples, a course looks among the passages where it comes this near to its best rival: about four fifths.
LEAST_FIT = 0.25
POOL_PENALTY, ROUNDS, ANCHOR = 1.0, 12, 0.2
# A chapter's labels count in full up to this share of the usual chapter's size.
UNRESTRAINED = 0.8
# A heading's match counts in full from this quantile of all matches on.
FULL_MATCH = 0.8
# How many headings a chapter's own name counts as.
NAME_WEIGHT = 3
KEPT_SHARE, MAX_LEARNED = 0.75, 2500
# A chapter with fewer learned samples looks for more once the library has grown by this factor.
ENOUGH_LEARNED, GROWTH = 20, 1.5

# What is shown.
LEADING_CHAPTERS, LEAST_SHOWN, NEAREST_SHOWN = 3, 0.01, 3
