import pytest

from benchlake.lake.upkeep.homes import without_homes

ROOTS = "/root"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("/home/ann/logs/a.csv", "~/logs/a.csv"),
        ("/home/ann", "~"),
        (f"{ROOTS}/a.csv", "~/a.csv"),
        ("/srv/people/me/a.csv", "~/a.csv"),
        ("/Users/Ann Lee/a.csv", "~/a.csv"),
        ("/home/o'brien/a.csv", "~/a.csv"),
        ("/home/zoë.k@lab/a.csv", "~/a.csv"),
        ("C:\\Users\\Ann Lee\\a.csv", "~\\a.csv"),
        ("/mnt/c/Users/ann/a.csv", "~/a.csv"),
        ("/nfs/home2/ann/home/a/a.csv", "~/home/a/a.csv"),
        (
            "No such file: '/home/ann/x' or \"/home/bo\" in /home/cy and src/y",
            "No such file: '~/x' or \"~\" in ~ and src/y",
        ),
        ("cc -I/home/ann/include --out=/home/ann/o", "cc -I~/include --out=~/o"),
        (f"/usr/bin:/home/ann/bin:{ROOTS}/bin", "/usr/bin:~/bin:~/bin"),
        ("pi@board:/home/pi/net.onnx", "pi@board:~/net.onnx"),
        ("file:///home/ann/a.csv", "file://~/a.csv"),
    ],
)
def test_homes_go(monkeypatch, text, expected):
    monkeypatch.setenv("HOME", "/srv/people/me")
    assert without_homes(text) == expected


@pytest.mark.parametrize(
    "text",
    ["/data/a.csv", "results/home/run1", "/rootfs/a", "/srv/people/meg/a", "https://example.org/home/page", "/home"],
)
def test_other_text_stays(monkeypatch, text):
    monkeypatch.setenv("HOME", "/srv/people/me")
    assert without_homes(text) == text
