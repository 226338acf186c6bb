"""Each loss falls. These need PyTorch: `make test-losses`."""

import numpy as np
import pytest
import torch
from material import boxed, dressed, figures, haunted, invented, save, wall
from safetensors.torch import save_file

from camop.core.geometry import Box
from camop.errors import CamopError
from camop.vision.neural_detector import NeuralDetector
from camop.vision.recognizer import NeuralRecognizer
from tools.train.networks import Detector, Recognizer, trained
from tools.train.neural import augment, bodies, evaluate, loop, portraits, scenes, tasks
from tools.train.neural.body_crops import SHAPES, BodyCrops
from tools.train.neural.cells import Cells
from tools.train.neural.crops import Crops
from tools.train.neural.detection import detection_losses, forgetting
from tools.train.neural.equalize import spread_channels
from tools.train.neural.imagenet import load_trunk
from tools.train.neural.loop import FRESH_RATE, Plan
from tools.train.neural.person_detection import CHOSEN, assigned, person_losses
from tools.train.neural.reidentification import views
from tools.train.neural.room import room_scenes
from tools.train.neural.run import Run
from tools.train.person_networks import Person

torch.set_num_threads(1)


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    folder = tmp_path_factory.mktemp("photos")
    return scenes.kept(scenes.listed(boxed(folder, 8), NeuralDetector()), folder / "kept")


@pytest.fixture(scope="module")
def faces(tmp_path_factory):
    folder = tmp_path_factory.mktemp("faces")
    return portraits.aligned(
        portraits.owners([invented(folder, range(2), 2, unlike=0.5)]), NeuralDetector(), folder / "kept"
    )


@pytest.fixture(scope="module")
def busts(tmp_path_factory):
    folder = tmp_path_factory.mktemp("busts")
    return scenes.kept(bodies.listed(figures(folder, 6), NeuralDetector()), folder / "kept")


def run(folder, *plan, **options):
    return Run(folder, "test", Plan(*plan, **options), None, {})


def fallen(history, name):
    """The mean of the last quarter over that of the first."""
    values, quarter = [step[name] for step in history], len(history) // 4
    return np.mean(values[-quarter:]) / np.mean(values[:quarter])


@pytest.fixture
def one_batch(monkeypatch):
    """The same pictures with the same faults at every step, so that a few steps show."""
    seed = torch.manual_seed
    monkeypatch.setattr(torch, "manual_seed", lambda _: seed(0))
    monkeypatch.setattr(
        loop,
        "DataLoader",
        lambda samples, count, sampler, **_: [batch_of(samples, 0, count)] * (len(sampler) // count),
    )


def batch_of(samples, first, count):
    return torch.utils.data.default_collate([samples[first + i] for i in range(count)])


def test_a_detector_learns_boxes_and_landmarks_from_nothing(photos, tmp_path, one_batch):
    """Its scores have to wait for boxes that fit. That their loss falls, the room shows."""
    _, history = tasks.teach_detector(run(tmp_path, 12, 2, FRESH_RATE, True), Crops([photos]))
    falls = {name: fallen(history, name) for name in ("box", "landmarks")}
    assert max(falls.values()) < 0.9, falls


def test_the_losses_mean_what_the_shipped_detector_says(photos):
    """A slip in the crops' marks or in decoding would teach it another language than camop reads."""
    torch.manual_seed(0)
    losses = detection_losses(trained(Detector()), *batch_of(Crops([photos]), 0, 16))
    assert losses["box"] < 0.5 and losses["landmarks"] < 0.2


def test_a_room_loses_its_false_face_and_rehearsal_keeps_the_true_ones(photos, tmp_path, monkeypatch):
    bare, _ = room_scenes(
        [haunted(tmp_path / "video", 3)], [], NeuralDetector(), NeuralRecognizer(), tmp_path
    )
    samples, strayed = tasks.Rehearsal(Crops(bare), Crops([photos], tiled=True)), {}
    for weight in (0, tasks.REMEMBERING_FACES):
        monkeypatch.setattr(tasks, "REMEMBERING_FACES", weight)
        detector, history = tasks.teach_room(run(tmp_path / str(weight), 12, 2, 3e-4), samples)
        strayed[weight] = forgetting(detector, trained(Detector()), batch_of(samples, 1000, 8)[2])
    assert fallen(history, "score") < 0.5
    assert strayed[weight] < strayed[0] / 2


def test_a_poster_is_not_taught_as_a_face(tmp_path):
    pictures = boxed(tmp_path, 2) / "images"
    _, (used,) = room_scenes([pictures / "0.png"], [pictures], NeuralDetector(), NeuralRecognizer(), tmp_path)
    assert [scene.marks[0, scenes.KIND] for scene in used] == [scenes.IGNORED, scenes.TARGET]


def test_a_recognizer_learns_from_a_teacher(faces, tmp_path, one_batch):
    torch.manual_seed(0)
    teacher = torch.nn.Sequential(torch.nn.AvgPool2d(28), torch.nn.Flatten(), torch.nn.Linear(48, 128))
    torch.export.save(torch.export.export(teacher, (torch.zeros(2, 3, 112, 112),)), tmp_path / "teacher.pt2")
    _, history = tasks.teach_by_teacher(run(tmp_path, 4, 2, 1e-4), faces, tmp_path / "teacher.pt2")
    assert fallen(history, "imitation") < 0.8


def test_a_recognizer_learns_who_is_who(faces, tmp_path, one_batch):
    unsure = trained(Recognizer())
    for weight in unsure.project.parameters():
        weight *= 0.5
    save_file(unsure.state_dict(), start := tmp_path / "start.safetensors")
    _, history = tasks.teach_by_name(Run(tmp_path, "test", Plan(6, 3, 5e-5), start, {}), faces)
    falls = {name: fallen(history, name) for name in ("identity", "quality", "forgetting")}
    assert max(falls.values()) < 0.85, falls


def test_a_stopped_training_ends_as_if_it_had_not_been(photos, tmp_path, monkeypatch):
    class Stopping(Crops):
        def __getitem__(self, number):
            if number == 4:
                raise KeyboardInterrupt
            return super().__getitem__(number)

    class Later(Crops):
        def __getitem__(self, number):
            assert number >= 4
            return super().__getitem__(number)

    monkeypatch.setattr(loop, "SAVE_EVERY", 0)
    plan = 3, 2, FRESH_RATE, True
    whole, _ = tasks.teach_detector(run(tmp_path / "a", *plan, workers=1), Crops([photos]))
    with pytest.raises(KeyboardInterrupt):
        tasks.teach_detector(run(tmp_path / "b", *plan), Stopping([photos]))
    resumed, _ = tasks.teach_detector(run(tmp_path / "b", *plan), Later([photos]))
    torch.testing.assert_close(resumed.state_dict(), whole.state_dict())
    with pytest.raises(CamopError, match="other options"):
        run(tmp_path / "b", 4, *plan[1:])


def test_pictures_are_read_again_if_they_change_before_training_has_begun(tmp_path):
    def scenes_kept():
        begun = Run(tmp_path / "out", "test", Plan(1, 2, 0), None, {"in": folder})
        return len(scenes.kept(scenes.listed(folder, NeuralDetector()), begun.folder / "scenes"))

    folder = boxed(tmp_path / "photos", 1)
    assert scenes_kept() == 1
    boxed(folder, 2)
    assert scenes_kept() == 2
    folder = boxed(tmp_path / "out/test/mine", 1)
    with pytest.raises(CamopError, match="one within the other"):
        scenes_kept()


def test_a_subfolder_is_a_person_and_so_is_a_loose_photo(tmp_path):
    for name in ("a/Ann/1.jpg", "a/Ann/old/2.jpg", "b/Ann/1.jpg", "a/1.jpg", "b/1.jpg"):
        save(wall(0), tmp_path / name)
    owners = list(portraits.owners([tmp_path / "a", tmp_path / "b"]).values())
    assert (owners.count("Ann"), len(set(owners))) == (3, 3)


def test_spreading_widens_narrow_channels_and_changes_no_embedding(faces):
    recognizer, x = trained(Recognizer()), augment.as_input(augment.from_pixels(torch.tensor(faces.crops)))
    recognizer.trunk[-1].norm.weight[:100] /= 50
    recognizer.trunk[-1].norm.bias[:100] = 1
    before = recognizer(x)
    spread_channels(recognizer, list(faces.crops))
    channels = recognizer.trunk(x)[:, :100]
    assert (channels.amax((0, 2, 3)) - channels.amin((0, 2, 3))).min() > 4.9
    torch.testing.assert_close(recognizer(x), before, atol=1e-4, rtol=0)


def test_boxes_are_read_as_a_spreadsheet_saves_them_and_bad_ones_refused(tmp_path):
    path = boxed(tmp_path, 2) / "boxes.csv"
    path.write_text("\ufeffHall\r\nFile; X;Y;W;H;ignore\r\n0.png;10,5;20;29;40;1\r\n1.png;;;;;\r\n;;;;;\r\n")
    (_, first), (_, second) = scenes.listed(tmp_path, NeuralDetector())
    assert first[:, :5].tolist() == [[25, 40, 29, 40, scenes.IGNORED]] and not len(second)
    for text, words in (
        ("file,x,y,w,h\n0.png,1,2,wide,4", "line 2"),
        ("file,x,y,w,h\n9.png,1,2,3,4", "9.png"),
    ):
        path.write_text(text)
        with pytest.raises(CamopError, match=words):
            list(scenes.listed(tmp_path, NeuralDetector()))


def test_a_detector_that_forgets_is_not_adopted(tmp_path):
    with pytest.raises(CamopError, match="not adopted"), run(tmp_path, 1, 2, 0).trial(Detector(), b"new"):
        evaluate.require_no_worse(evaluate.Tally(100, 99, 0), evaluate.Tally(100, 96, 0), "faces")
    assert not (tmp_path / "models").exists()


def test_a_person_detector_learns_bodies_and_heads(busts, tmp_path, one_batch):
    spoilt = trained(Person())
    for head in spoilt.heads:
        head.bias += torch.tensor([-2, 0.5, 0.5, 0.3, 0.3, -6, 0.2, 0.2, 0.5, 0.5])
    save_file(spoilt.state_dict(), start := tmp_path / "start.safetensors")
    _, history = tasks.teach_person(Run(tmp_path, "test", Plan(12, 2, 2e-4), start, {}), BodyCrops(busts, 2))
    falls = {name: fallen(history, name) for name in history[0]}
    assert len(falls) == 5 and max(falls.values()) < 0.9, falls


def test_the_losses_mean_what_the_shipped_person_detector_says(busts):
    torch.manual_seed(0)
    losses = person_losses(trained(Person()), *batch_of(BodyCrops(busts, 16), 0, 16))
    assert losses["box"] < 0.8 and 0 < losses["head centre"] < 0.25 and 0 < losses["head size"] < 0.2, losses


@pytest.mark.parametrize("row", [[0] * 9, [60, 60, 40, 80, scenes.TARGET, *[np.nan] * 4]])
def test_a_batch_with_no_head_or_no_body_gives_finite_gradients(row):
    torch.manual_seed(0)
    network, images = Person(), torch.randint(256, (2, 128, 128, 3), dtype=torch.uint8)
    losses = person_losses(network, images, torch.tensor([[row]] * 2).float())
    sum(losses.values()).backward()
    assert losses["head size"] == 0 and all(it.grad.isfinite().all() for it in network.parameters())


def test_a_person_gets_their_best_cells_and_an_ignored_one_is_not_judged():
    torch.manual_seed(0)
    cells = Cells.of(torch.zeros(1, 3, 64, 128))
    marks = torch.tensor([[[32, 32, 40, 60, scenes.TARGET], [96, 32, 40, 60, scenes.IGNORED]]]).float()
    scores, boxes = torch.rand(1, len(cells.centres)), marks[:, :1, :4].expand(1, len(cells.centres), 4)
    _, promised, counted = assigned(cells, scores, boxes, marks)
    inside, ignored = ((cells.centres - marks[0, :, None, :2]).abs() < marks[0, :, None, 2:4] / 2).all(2)
    assert set(promised[0].nonzero()[:, 0].tolist()) == set(
        (scores[0] * inside).topk(CHOSEN).indices.tolist()
    )
    assert promised.max() == pytest.approx(1) and (counted[0] == ~ignored).all()


def test_crops_keep_their_bodies_and_heads_boxed(tmp_path):
    scene = np.zeros((400, 600, 3), np.uint8)
    scene[80:360, 150:270, 0] = scene[80:140, 160:210, 1] = 255  # a red body, whose head is off its middle
    save(scene, tmp_path / "images/0.png")
    table = "file,x,y,w,h,head_x,head_y,head_w,head_h\n0.png,150,80,120,280,160,80,50,60"
    (tmp_path / "boxes.csv").write_text(table)
    crops = BodyCrops(scenes.kept(bodies.listed(tmp_path, NeuralDetector()), tmp_path / "kept"), 2)
    whole, cut_off = 0, 0
    for number in range(90):
        image, marks = crops[number]
        assert image.shape[1::-1] == SHAPES[number // 2 % 3]
        if marks[0, scenes.KIND] != scenes.TARGET:
            continue
        (body,), (head,) = scenes.boxes(marks[:1]), scenes.boxes(marks[:1, bodies.HEAD])
        fits = head.share_inside(Box.of(image)) > 0.999
        whole, cut_off = whole + fits, cut_off + (not fits)
        for channel, box in enumerate([body, head][: 1 + fits]):
            rows, columns = np.nonzero((image[..., channel] > 127) & (image[..., 2] < 100))
            edges = columns.min(), rows.min(), columns.max() + 1, rows.max() + 1
            assert edges == pytest.approx((box.x, box.y, box.x + box.w, box.y + box.h), abs=1.5)
    assert whole > 40 and cut_off > 3


def test_a_missing_head_is_model_labelled_unless_it_could_be_anothers(busts, tmp_path):
    given = bodies.listed(figures(tmp_path, 6, heads=True), NeuralDetector())
    for (_, marks), scene in zip(given, busts, strict=True):
        (drawn,), (guessed,) = (scenes.boxes(it[:, bodies.HEAD]) for it in (marks, scene.marks))
        assert 0.6 < drawn.iou(guessed) < 1
    body, head = Box(0, 0, 60, 180), Box(20, 0, 20, 24)
    assert bodies.matched([body], [head, Box(20, 90, 20, 24), Box(0, 0, 5, 6)]) == {0: head}
    assert not bodies.matched([body, Box(10, 0, 60, 180)], [head])
    assert not bodies.matched([body], [head, Box(40, 0, 20, 24)]) and not bodies.matched([body], [])


def test_pictures_with_no_body_are_refused(busts):
    with pytest.raises(CamopError, match="no body"):
        BodyCrops([scene._replace(marks=scene.marks[:0]) for scene in busts], 2)


@pytest.mark.parametrize(("rate", "fresh"), [(5e-5, False), (FRESH_RATE, True)])
def test_appearance_learns_who_is_who(tmp_path, one_batch, rate, fresh):
    taught, _ = bodies.cropped(bodies.owners([dressed(tmp_path / "people", range(10), 2)]), tmp_path)
    _, history = tasks.teach_appearance(run(tmp_path, 4, 6, rate, fresh), taught)
    assert fallen(history, "identity") < 0.5


def test_some_views_are_partly_covered_and_none_mostly():
    torch.manual_seed(0)
    covered = views(torch.zeros(200, 3, 128, 64), torch.ones(200, 3, 128, 64))[:, 0] > 0.2
    shares = covered.float().mean((1, 2))
    assert 0.3 < (shares > 0).float().mean() < 0.5 and shares.max() < 0.45
    assert covered[:, 0, 0].any() and covered[:, 0, -1].any() and covered[:, -1, 32].any()
    assert not covered[:, :70, 28:36].any()


def test_crops_are_sorted_by_subfolder_or_number_and_held_out_by_person(tmp_path):
    folder = dressed(tmp_path / "people", range(1, 10), 2, "{number:04}_c{photo}.png")
    for name in ("-1_c1.png", "0000_c1.png"):
        save(wall(0), folder / name)
    with pytest.raises(CamopError, match="10 or more"):
        bodies.cropped(bodies.owners([folder]), tmp_path)
    dressed(folder, [10], 3, "Ann/{photo}_0.png")
    taught, held = bodies.cropped(bodies.owners([folder]), tmp_path)
    assert (np.bincount(taught.people).tolist(), np.bincount(held.people).tolist()) == ([2] * 8, [2, 3])
    save(wall(0), folder / "IMG_1.png")
    with pytest.raises(CamopError, match="no one's"):
        bodies.owners([folder])


def test_other_weights_are_not_taken_for_imagenets(tmp_path):
    save_file({"conv_stem.weight": torch.zeros(1)}, path := tmp_path / "model.safetensors")
    with pytest.raises(CamopError, match="not the ImageNet weights"):
        load_trunk(Person().stages, path)
