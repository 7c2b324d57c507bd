import pytest


@pytest.fixture(autouse=True)
def _with_onnx_runtime(request, driver):
    engine = driver.call("about")[0]["engine"]
    if not engine["onnxruntime"]:
        pytest.skip("this build has no ONNX Runtime")
    if "device" in request.fixturenames and request.getfixturevalue("device") == "cuda":
        assert "cuda" in engine["onnxruntime_providers"], "there is a GPU, and ONNX Runtime has no provider for it"
