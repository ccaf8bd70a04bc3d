"""What the audit knows of torch's operators, by name. Any that is not here counts as varying."""


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Views, copies, casts, constants and look-ups, in any dtype.
MOVE_DATA = _names("""
    _assert_async _assert_scalar _assert_tensor_metadata _chunk_cat _conj _efficientzerotensor
    _fw_primal _has_same_storage_numel _indices _lazy_clone _local_scalar_dense _make_dual _neg_view
    _new_zeros_with_same_feature_meta _pin_memory _reshape_alias _stack _to_copy _unsafe_index
    _unsafe_view _values alias as_strided as_strided_scatter block_diag cat channel_shuffle clone
    constant_pad_nd copy detach diag_embed diagonal diagonal_backward diagonal_scatter embedding
    empty empty_like empty_permuted empty_strided expand eye fill flip full full_like gather im2col
    index index_fill index_select indices is_pinned is_same_size is_set_to lift_fresh
    lift_fresh_copy masked_fill masked_scatter masked_select narrow_copy new_empty new_empty_strided
    new_full new_ones new_zeros ones ones_like permute pixel_shuffle pixel_unshuffle prim::device
    prim::layout profiler::_record_function_enter profiler::_record_function_enter_new
    profiler::_record_function_exit record_stream reflection_pad1d reflection_pad2d reflection_pad3d
    repeat repeat_interleave replication_pad1d replication_pad2d replication_pad3d resize resize_as
    roll rot90 scalar_tensor select select_backward select_scatter set slice slice_backward
    slice_scatter split split_with_sizes squeeze stack t take transpose tril tril_indices triu
    triu_indices unbind unfold unsafe_split unsafe_split_with_sizes unsqueeze values view
    view_as_complex view_as_real where zero zeros zeros_like
""")

# Exact in most forms; verdicts.py has the others.
ARITHMETIC = _names("add div mul rsub sub")

# They compare, select or round once.
EXACT_ON_REALS = _names("""
    _is_all_true _is_any_true abs bucketize ceil clamp clamp_max clamp_min copysign eq equal floor
    fmax fmin frac ge gt hardtanh hardtanh_backward isin isinf isnan isneginf isposinf le
    logical_and logical_not logical_or logical_xor lt max_pool2d_with_indices
    max_pool3d_with_indices maximum minimum nan_to_num ne neg nonzero reciprocal relu searchsorted
    sgn sign signbit threshold threshold_backward trunc
""")

EXACT_ON_INTEGERS = _names("""
    __lshift__ __rshift__ _unique2 add addmm all amax amin any arange argmax argmin bincount
    bitwise_and bitwise_left_shift bitwise_not bitwise_or bitwise_right_shift bitwise_xor bmm
    count_nonzero cumprod cumsum div dot floor_divide fmod index_add mm mul pow prod remainder rsub
    scatter_add sub sum unique_consecutive
""")

# These only choose the reason that the report shows. The first pattern that matches a name wins.
KINDS = {
    "attention": r".*attention.*|_transformer_encoder_layer_fwd",
    "convolution": r".*conv(olution|_|\dd).*",
    "recurrent layer": r".*(rnn|lstm|gru).*",
    "matrix product": (
        r"(.*_|add|addb|b|badd|baddb)?m[mv]|addr|_addmm_activation|_trilinear|.*matmul.*"
    ),
    "scan": r"_?(log)?cum.*",
    "scatter, which may write or add in any order": (
        r".*(scatter|index_put|embedding).*|index_(add|copy|reduce)|put|col2im|unfold_backward"
    ),
    "pooling or resampling": r".*(pool|upsample|grid_sampler).*",
    "order of equal elements": r"sort|topk|kthvalue|(nan)?median|mode",
    "random numbers, which differ between devices": (
        r"rand.*|.*dropout|bernoulli|exponential|multinomial|normal|poisson|uniform"
    ),
    "transcendental function": (
        r"(a?(sin|cos|tan)h?|atan2|erf(c|inv)?|exp(2|m1)?|log(10|1p|2|it|addexp)?|pow|[cg]?elu|mish"
        r"|(log_)?sigmoid(_forward)?|silu|softplus|glu|[dl]i?gamma|xlogy)(_backward)?|special_.*"
    ),
    "root, which torch may not round exactly": r"r?sqrt",
    "several operations, which may or may not be fused": r"addc(div|mul)|lerp|_fused_(adam|sgd).*",
    "reduction or loss that treefold did not serve": (
        r".*(sum|mean|norm|softmax|loss|dist)(_.*)?|(a|arg)?(max|min)|prod|std|var|trace|v?dot|histc"
    ),
}
