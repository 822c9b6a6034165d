def test_the_first_look_shows_until_the_results_replace_it(open_window, portraits, qtbot):
    window = open_window(portraits(1, labels=False))
    analysis, marks = window.document.analysis, window.workspace.scene.marks
    judgement, analysis.judgement = analysis.judgement, None
    with qtbot.waitSignal(analysis.looked, timeout=None):
        analysis.take_first_look()
    provisional = analysis.provisional_faces(0)
    assert provisional and all(face in [m.face for m in marks.current()] for face in provisional)
    analysis.judgement = judgement
    assert analysis.provisional_faces(0) == []
