"""The fixed texts by which a model is measured when it loads. See `calibration`."""

# Unrelated sentences. Many models put all texts near one point, and these locate it.
BACKGROUND = (
    "The train to the coast leaves at seven every morning.",
    "Interest rates rose again and investors sold their bonds.",
    "She planted tomatoes and basil behind the old shed.",
    "The compiler reports an error when a variable is unused.",
    "Our goalkeeper saved two penalties in the final.",
    "Take one tablet daily and call a doctor if the fever lasts.",
    "The museum's new wing shows medieval paintings.",
    "Heavy snow closed the mountain road for a week.",
    "Parliament will vote on the housing bill tomorrow.",
    "How many moons does Jupiter have?",
    "Thanks, I really enjoyed dinner with your family!",
    "Tighten the bolts before you attach the wheel.",
)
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
# The first eight answers of `PAIRS` in other scripts. A model that knows them puts each beside its English one.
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
# These read like a team's vault: technical, with titles, and with answers that repeat the question's words.
TEAM_PAIRS = (
    (
        "What is the maximum size of a message in the queue?",
        "Queue limits\nA message in the queue can be at most 256 kB. To send a larger payload, store it in a "
        "bucket and send its key.",
    ),
    (
        "Can I change the region of a database after it is created?",
        "Creating a database\nChoose the region with care. You cannot change it once the database exists, but you "
        "can restore a snapshot in another region.",
    ),
    (
        "How do I rotate the API key of a service account?",
        "Service accounts\nTo rotate an API key, create a second key in the console, deploy it to your clients, "
        "and then delete the first.",
    ),
    (
        "NullPointerException in the scheduler when a worker disconnects",
        "Scheduler crashes on lost worker\nWhen a worker disconnects during a job, JobScheduler.assign throws a "
        "NullPointerException and the job stays pending.",
    ),
    (
        "Upgrade the logging library to fix a security vulnerability",
        "Bump logging dependency to 2.4\nThe version of the logging library that we ship has a known "
        "vulnerability. We should upgrade it in all modules.",
    ),
    (
        "Integration tests fail intermittently on the build server",
        "Flaky test in the storage module\nTestReplicaRecovery times out in about one build of ten, because it "
        "does not wait for the cluster to start.",
    ),
    (
        "python read a json file into a dictionary",
        'def load_json(path):\n    """Read a JSON file and return its contents as a dict."""\n    with open(path) '
        "as file:\n        return json.load(file)",
    ),
    (
        "python check if a string is a valid number",
        'def is_number(text):\n    """Return True if the string can be converted to a float."""\n    try:\n        '
        "float(text)\n    except ValueError:\n        return False\n    return True",
    ),
    (
        "Why did we choose PostgreSQL for the billing service?",
        "Use PostgreSQL for billing\nThe billing service needs transactions across several tables, and the team "
        "already runs PostgreSQL in production.",
    ),
    (
        "Does the load balancer support WebSocket connections?",
        "Load balancer protocols\nThe load balancer supports HTTP/2 and WebSocket. It closes a connection that has "
        "been idle for 60 seconds.",
    ),
    (
        "When did Priya start her new job?",
        "Priya: Thanks! I started the new job last Monday, and everyone on the team has been really welcoming so far.",
    ),
    (
        "What hobbies does Daniel share with his kids?",
        "Daniel: That sounds great! My kids and I love hiking, and lately we have been building model planes together.",
    ),
)
