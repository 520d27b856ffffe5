"""Names and numbers of people, drawn at random."""


def names(rng, count):
    given = "伟芳娜敏静磊洋艳勇杰涛超霞刚浩宇轩涵梓欣怡晨睿博思雨婷佳琪俊豪嘉"
    drawn = (
        rng.choice("王李张刘陈杨赵吴徐孙胡郭何罗郑谢宋韩邓冯") + "".join(rng.sample(given, rng.choice([1, 2, 2])))
        for _ in range(99)
    )
    return list(dict.fromkeys(drawn))[:count]


def roster(rng, count=12):
    header, value = rng.choice(
        [
            ("成绩", lambda n: rng.randint(40, 150)),
            ("总分", lambda n: f"{rng.uniform(300, 700):.1f}"),
            ("名次", lambda n: n + 1),
            ("学号", lambda n: f"2026{n + 101:04}"),
            ("准考证号", lambda n: f"G{rng.randrange(10**9, 10**10)}"),
            ("身份证号", lambda n: f"110101********{rng.randrange(9999):04}"),
            ("身份证号", lambda n: f"{rng.choice(['1101', '3205'])}**********{rng.randrange(999):03}X"),
        ]
    )
    rows = [("姓名", header), *((name, value(n)) for n, name in enumerate(names(rng, count)))]
    return rows if rng.random() < 0.5 else [row[::-1] for row in rows]


def rows_of(people, row):
    return "\n".join(row.format(name=name, n=n + 1) for n, name in enumerate(people))
