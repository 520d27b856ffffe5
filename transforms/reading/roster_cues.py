"""Words and forms that tell what a list of names is for. None of them decides alone: `rosters.Signs` weighs them."""

import re

from kesou.transforms.text.person_names import RELATIVE

# The ranges hold the characters that are written with the radical of sickness, 疒, except such as 疯, 疲 and 瘦.
GRAVE = re.compile(
    "[疙-疮疱疳-痔痘-痣痪-瘤瘫-癫炎患](?<!语病)(?!句)|确诊|主诉|[住医]院|手术|服[药用]|综合征|过敏|哮喘|障碍|抑郁|焦虑|血[压糖脂]"
    "|骨折|自[残伤杀]|割腕|处分|违纪|记过|作弊|早恋|[休退辍]学|[欺霸]凌|单亲|离[异婚]|孤儿|服刑|家暴|低保|建档立卡"
)
PRIVATE = re.compile(
    "成 ?[绩績]|[总總得评扣] ?分|分[数數]|名 ?次|排 ?名|[班级级校年]排|及格|评语|[学學考座] ?[号號]|学籍|考证|考核"
    f"|{GRAVE.pattern}|[学后待]困|后进|警告|旷课|迟到|打架|请假|谈话|家访|视力|体[检重]|心理(?!健康)|[阴阳]性"
    "|住址|家[住庭]|[0-9](?:[栋幢]|号楼[0-9]+[单室0-9])|[村路街巷][0-9]+[组号]|宿舍|寝室|户[籍口]|生日|出生|日生"
    f"|留守|{RELATIVE}|贫困|困难[生学家]|[资补]助|助学|[欠交缴退].?.?费|工资|绩效|卡号|[账帐]号|密码|身份[证證]|车[牌辆]"
    "|[0-9]分以[上下]|补考|[Pp]assword|pwd"
)
PUPIL = re.compile("[班级]|学生|同学|该生|来访|姓名")
NAME_HEADER = re.compile(
    r'姓[ \u3000]*名(?![:：]? ?_)(?![^\s:：,|"（(])|(?<![^\s,|])(?:[学學考]生|名字|[Nn]ame)(?=[\t,|])'
)
# A grade, a mark, a rank or a code: no year, time or class, and no quantity in a sentence.
VALUE = re.compile(
    r"(?<!\S)(?:[A-E][+-]?|优秀?|良好?|不?[合及]格)(?!\S)|(?<![\da-zA-Z./-])(?<!\d[:：])(?!(?:19|20)\d\d(?!\d))"
    r"(?:\d[A-Z\d]{5,}|[A-Z]{1,2}\d{6,}|\d{1,5}(?:\.\d\d?)?)"
    r"(?=分(?!钟)|[名元岁%]|(?<=\d\d)[)）](?!班)|(?![:：]\d)[^\w./%)）-]|$)"
)
RESULT = re.compile(r"^\W*[A-Z]*\d|\d[分名]|^\W+\w{1,8}\W{0,3}\d")
# A date, an account or password, an e-mail address, a sum or a body's measure.
DATUM = re.compile(r"(?:19[5-9]|20\d)\d[年./-]\d|(?=[A-Za-z]{0,9}\d)[A-Za-z\d]{6}|\w@\w|\d(?:元|万|cm|kg)")
REMARK = re.compile("[你他她]|该[生同]|孩子|^同学")

# The people of a lesson or of a table of contents, whatever is said of them.
CELEBRATED = re.compile("人物|事迹|英雄|[模楷][范模]|院士|[诗词]人|[学作画]家(?![长庭访住里中属])|朝代|生卒|篇目|目录")
# People who are named for a work or an office are public, and so is that.
PUBLIC = re.compile(
    r"[作译编记著]者|主编|编[委辑制写]|[命审][题核][人:：]|校对|出 ?版|《|\[[A-Z]\]|[教学]案|课件|论文|题目|作品|学报"
    "|……|[任指][课导]|教授|主讲|[执任]教|[授开听]课|课[题程]|监考|讲座|社团|[纪实]录|负责|分工|主持|发言[人者]"
    "|表演|[饰扮]演|角色|值[日周班]|联系人|职务|委员|代表|领导|[校组班部院]长|(?<!班)主[任席]|奖|冠军|称号|航天|奥运"
    rf"|{CELEBRATED.pattern}|文献|摘 ?要|[球队动演]员|年代|公元|(?<![\d.])1(?:[0-8]\d|9[0-4])\d ?[年—–~-]"
)
TEACHER = re.compile("[教老导讲]师")
# When and where somebody is to act. The time of day is no cue, since chats and logs have it too.
SCHEDULE = re.compile(
    "第.{1,2}[周节位场棒课章单]|[周期][一二三四五六日次]|节次|星期|[上下]午|分钟|时[段长]|地点|教室|岗位|学科"
    "|安排|[流日议]程|方案|计划"
)
# Beside a name, a school subject without a mark is one too.
ASSIGNMENT = re.compile(
    rf"{SCHEDULE.pattern}|(?:语文|数学|英语|[物地]理|化学|生物|历史|政治|音乐|体育|美术)(?![\s:：]*\d)"
)
# What a problem asks about a table, what a lesson in computing does with one, and how any task begins.
ABOUT_DATA = re.compile(
    "中位|众数|[方极]差|标准差|平均[数值]|(?:求|计算).*(?:平均|总|成绩)|[概频]率|统计[图量]|表中|[上下]表|数据|样本|录[用取]"
    "|多少|[谁哪].*[最更较]|公式|排序|筛选"
)
COMPUTING = re.compile(r"[A-Z] ?函数|单元格|SELECT |INSERT |print\(")
TASK = re.compile(
    r"[？?]|_{3}|思考|讨论|探究|练习|[专训]练|例 ?\d|例题|示例|虚构|材料|阅读|[说想议]一[说想议]|情境|案例|任务"
    r"|\b(?:Read|Write|Match|Choose|Ask|Listen)\b"
)
FIRST_PERSON = re.compile("[^你我]*我[^你。]*。[^你]*")  # as in a pupil's essay
