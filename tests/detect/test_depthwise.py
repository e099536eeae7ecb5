from copy import deepcopy

import pytest

torch = pytest.importorskip("torch")

from synth.detect.training.depthwise import quicken_depthwise  # noqa: E402


@pytest.mark.parametrize(("side", "stride"), [(3, 1), (3, 2), (5, 1), (5, 2), (9, 1)])
def test_the_quick_gradients_are_those_of_torch(side, stride):
    torch.manual_seed(side + stride)
    plain = torch.nn.Conv2d(19, 19, side, stride, side // 2, groups=19, bias=False)
    quicken_depthwise(quick := deepcopy(plain))
    assert type(quick) is not type(plain)
    image, gradients = torch.randn(2, 19, 7, 10, requires_grad=True), []
    for layer in (plain, quick):
        gradients.append(torch.autograd.grad(layer(image).sin().sum(), (image, layer.weight)))
    for theirs, ours in zip(*gradients, strict=True):
        torch.testing.assert_close(ours, theirs, atol=1e-4, rtol=1e-4)
