"""Words too common to say what a page is about.

The list is short on purpose: negations, single letters and words such as 能, 上 and 下 carry meaning in a lesson.
"""

_CHINESE = """
    的 地 得 了 着 著 过 是 在 有 和 与 及 或 而 并 且 但 也 都 就 又 还 才 再 很 更 之 其 所 以 于 为 把 被 让 给 对
    从 向 由 这 那 此 该 个 些 等 我 你 您 他 她 它 们 吗 呢 吧 啊 呀 哦 嘛 么 则 即 若 如 将 会 要 可 来 去 到 中
    我们 你们 他们 她们 它们 咱们 自己 这个 那个 这些 那些 这样 那样 这种 那种 这里 那里 这是 这么 那么 一个 一些 一种
    一下 什么 怎么 怎样 如何 为什么 哪些 哪个 哪里 以及 或者 并且 而且 但是 可是 然而 不过 虽然 因为 所以 因此 由于
    于是 如果 然后 就是 还是 也是 都是 只是 还有 可以 已经 对于 关于 其中 其他 其它 为了 等等 的话 之一 例如 比如 来说
    而言
"""
_ENGLISH = """
    about after also although am an and any are as at be because been before being both but by can could did do does
    during each for from had has have having he her here hers him his how however if in into is it it's its itself
    may me might more most my of on onto or other our ours she should so some such than that the their theirs them
    then there these they this those though through to too upon us very was we were what when where whether which
    while who whom whose why will with within would you your yours
"""

STOP_WORDS = frozenset((_CHINESE + _ENGLISH).split())
